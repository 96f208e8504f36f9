# docker compose up --detach --build; add `--profile ollama` before `up` for a local model server.
name: saccade

services:
  saccade:
    image: saccade
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [run, --config, /etc/saccade/agent.yaml]
    init: true
    stop_grace_period: 35s # a recorder that is behind gets 30 s to finish the bag
    restart: unless-stopped
    shm_size: 1gb # a publisher of large frames takes 64 MB, which is all that Docker gives
    devices: # delete those that the machine lacks
      - ${CAMERA:-/dev/video0}:/dev/video0
      - /dev/snd:/dev/snd
    group_add: [video, audio]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    env_file:
      - path: .env # keys of hosted providers
        required: false
    environment:
      OLLAMA_HOST: http://ollama:11434
    volumes:
      - data:/data
      - type: bind
        source: ${CONFIG:-../config/agent.yaml}
        target: /etc/saccade/agent.yaml
        read_only: true

  ollama:
    profiles: [ollama]
    image: ollama/ollama:${OLLAMA_TAG:-latest}
    restart: unless-stopped
    volumes:
      - ollama:/root/.ollama

volumes:
  data:
  ollama:
