# The server's and the agent's images. From the repository's root:
#   docker build -f docker/Dockerfile --target server -t kiln-server .
#   docker build -f docker/Dockerfile --target agent -t kiln-agent .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends make
WORKDIR /src
COPY scripts/install-packages.sh scripts/
RUN scripts/install-packages.sh build deb
COPY . .
RUN make deb

# It has no PostgreSQL of its own: set KILN_DATABASE.
FROM ${BASE} AS server
COPY --from=build /src/build/deb/kiln-server_* /src/build/deb/kiln_* /deb/
RUN useradd --uid 8640 --user-group --create-home --home-dir /var/lib/kiln kiln && apt-get update -qq && \
	apt-get install -y -qq --no-install-recommends systemd-standalone-sysusers /deb/* && \
	rm -rf /deb /var/lib/apt/lists/* /var/cache/apt/*
USER 8640
ENV KILN_DATA=/var/lib/kiln KILN_LISTEN=0.0.0.0:8640 KILN_TOKEN_FILE=/var/lib/kiln/admin.token
VOLUME /var/lib/kiln
EXPOSE 8640
ENTRYPOINT ["kiln-server"]

# Add the tools that your jobs need in an image of your own, from this one.
FROM ${BASE} AS agent
COPY --from=build /src/build/deb/kiln-agent_* /deb/
RUN useradd --uid 8641 --user-group --create-home kiln-agent && install -d -o 8641 -g 8641 /var/lib/kiln-agent && \
	apt-get update -qq && \
	apt-get install -y -qq --no-install-recommends systemd-standalone-sysusers /deb/* && \
	rm -rf /deb /var/lib/apt/lists/* /var/cache/apt/*
USER 8641
ENV KILN_DATA=/var/lib/kiln-agent KILN_TOKEN_FILE=/run/secrets/agent-token
VOLUME /var/lib/kiln-agent
# Jobs cannot outlive their container, so the agent ends them in order, and they are tried again.
ENTRYPOINT ["kiln-agent", "--stop-jobs"]
