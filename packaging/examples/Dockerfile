# The image for daemonset.yaml. Build it in a folder that holds the .deb from `./dev package`.
FROM debian:12-slim
COPY perf-java_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/perf-java_*.deb curl ca-certificates \
    && rm -rf /var/lib/apt/lists/* /tmp/*.deb
ENTRYPOINT ["perf-java"]
