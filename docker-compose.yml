# docker compose up                               one service, on 127.0.0.1:8000
# docker compose --profile replicas up proxy      three replicas behind nginx, on 127.0.0.1:8080
x-confined: &confined
  read_only: true
  tmpfs: ["/tmp:size=256m,mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than the slowest request that the default settings allow.
  stop_grace_period: 75s

x-service: &service
  <<: *confined
  build: .
  init: true
  mem_limit: 3g
  pids_limit: 128
  # Passed on only if they are set.
  environment: [JMPRIOR_API_KEYS, JMPRIOR_CORS_ORIGINS, JMPRIOR_LOG_LEVEL, JMPRIOR_METRICS]

services:
  jmprior:
    <<: *service
    ports: ["127.0.0.1:8000:8000"]

  replica:
    <<: *service
    profiles: [replicas]
    deploy:
      replicas: 3

  proxy:
    <<: *confined
    profiles: [replicas]
    image: nginx:1.28-alpine
    user: "101:101"
    entrypoint: [nginx, -e, stderr, -p, /tmp, -c, /etc/jmprior/nginx.conf]
    stop_signal: SIGQUIT
    mem_limit: 512m
    volumes: ["./deploy:/etc/jmprior:ro"]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      replica:
        condition: service_healthy
