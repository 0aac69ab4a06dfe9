# CI does not build this image.
FROM python:3.11-slim

# LightGBM needs OpenMP, and backups need sqlite3.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 sqlite3 && rm -rf /var/lib/apt/lists/*
COPY . /src
RUN pip install --no-cache-dir '/src[aws,postgres]' \
    && useradd --uid 10001 --create-home --home-dir /data whatchanged

# The SQLite database and every cache live in /data, so the rest may be read-only but for /tmp.
USER 10001
ENV HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["whatchanged"]
CMD ["serve", "--config", "/etc/whatchanged/config.yaml"]
