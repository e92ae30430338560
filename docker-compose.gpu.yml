# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build
services:
  codir:
    build:
      args:
        EXTRAS: "[gpu]"
    environment:
      CODIR_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
