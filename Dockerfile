FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends cmake libclang-dev
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo build --release --locked -p fetchgate

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates chromium-headless-shell chromium-sandbox fonts-dejavu-core libnss3-tools tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --home-dir /var/lib/fetchgate fetchgate \
    && install -d -m 700 -o fetchgate -g fetchgate /var/lib/fetchgate
COPY --from=build /source/target/release/fetchgate /usr/local/bin/
ENV FETCHGATE_LISTEN=0.0.0.0 FETCHGATE_DATA_DIR=/var/lib/fetchgate
USER fetchgate
VOLUME /var/lib/fetchgate
EXPOSE 3076
# tini reaps the browser's helper processes.
ENTRYPOINT ["tini", "--", "fetchgate"]
CMD ["serve"]
