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
    environment:
      QDRANT__CLUSTER__ENABLED: "true"
      QDRANT_URI: http://qdrant-1:6335
    networks:
      default:
        aliases: [qdrant-1]
    volumes:
      - qdrant-1:/qdrant/storage

  qdrant-2: &follower
    extends:
      file: docker-compose.yml
      service: qdrant
    environment: &joining
      QDRANT__CLUSTER__ENABLED: "true"
      QDRANT_BOOTSTRAP: http://qdrant-1:6335
      QDRANT_URI: http://qdrant-2:6335
    networks:
      default:
        aliases: [qdrant]
    volumes:
      - qdrant-2:/qdrant/storage
    # Started, not healthy: after a restart the first node may wait for a majority to be ready.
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
