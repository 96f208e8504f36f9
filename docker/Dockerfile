# From the repository's root: docker build -f docker/Dockerfile -t saccade .
FROM ros:jazzy

WORKDIR /opt/saccade
COPY bin bin
COPY pyproject.toml colcon.meta LICENSE README.md ./
COPY launcher launcher
COPY requirements requirements
COPY msg msg
COPY src src
COPY launch launch
COPY config config
COPY docker/install docker/in-ros docker/
RUN docker/install && rm -rf /var/lib/apt/lists/* \
    && ln -s /opt/saccade/docker/in-ros /usr/local/bin/saccade \
    && install -d -o 1000 -g 1000 /data

# One volume holds the agent's home and, under .cache, the models.
ENV HOME=/data SACCADE_HOME=/data
VOLUME /data
WORKDIR /data
USER 1000:1000

# A first start downloads the embedded model.
HEALTHCHECK --interval=30s --timeout=20s --start-period=10m CMD ["saccade", "status"]
ENTRYPOINT ["saccade"]
CMD ["run"]
