# docker compose -f docker-compose.yml -f docker-compose.cluster.yml up
#
# All three nodes answer to the name `qdrant`, so the service reaches whichever of them is up.
services:
  codir:
    environment:
      CODIR_WORKERS: ${CODIR_WORKERS:-4}
      CODIR_QDRANT_SHARDS: 6
      CODIR_QDRANT_REPLICATION: 2
    # Shards are placed when the index is made, on the nodes that have joined by then.
    depends_on:
      qdrant-2:
        condition: service_healthy
      qdrant-3:
        condition: service_healthy

  qdrant:
    extends: &node
      file: docker-compose.yml
      service: qdrant
    environment:
      QDRANT__CLUSTER__ENABLED: "true"
      QDRANT_URI: http://qdrant-1:6335
    networks:
      default:
        aliases: [qdrant-1]
    volumes:
      - qdrant-1:/qdrant/storage

  qdrant-2: &follower
    extends: *node
    # Only a new node waits for the first. After a restart, that one waits for a majority.
    command:
      - bash
      - -c
      - >-
        until test -e storage/raft_state.json || (
        exec 3<>/dev/tcp/qdrant-1/6333
        && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3
        && head -n 1 <&3 | grep -q ' 200 '
        ) 2>/dev/null; do sleep 1; done;
        exec ./entrypoint.sh
    environment: &joining
      QDRANT__CLUSTER__ENABLED: "true"
      QDRANT_BOOTSTRAP: http://qdrant-1:6335
      QDRANT_URI: http://qdrant-2:6335
    networks:
      default:
        aliases: [qdrant]
    volumes:
      - qdrant-2:/qdrant/storage
    depends_on: [qdrant]

  qdrant-3:
    <<: *follower
    environment:
      <<: *joining
      QDRANT_URI: http://qdrant-3:6335
    volumes:
      - qdrant-3:/qdrant/storage

volumes:
  qdrant-1:
  qdrant-2:
  qdrant-3:
