#!/usr/bin/env bash
# Builds the Dockerfile, runs the image and calls it, with neither a container engine nor a registry.
#
#   scripts/deploy/check_image.sh [bases] [build] [call]     (all three by default)
#
# Needs root, Rust, curl, and Debian's buildah and debootstrap. Everything stays in target/image.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$PWD/target/image
listen=127.0.0.1:${PORT:-18080}
key=key-$RANDOM$RANDOM
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker TMPDIR=$work/tmp
mkdir -p "$TMPDIR"

buildah() {
  command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"
}

expect() {
  local what=$1
  shift
  "$@" || { echo "FAILED: $what" >&2 && exit 1; }
  echo "ok: $what"
}

# Makes the image $1 of the folder $work/$1, and removes the folder.
import() {
  local container
  container=$(buildah from scratch)
  cp -a "$work/$1/." "$(buildah mount "$container")"
  buildah config --env PATH=/usr/local/bin:/usr/bin:/bin --env CARGO_HOME=/usr/local/cargo "$container"
  buildah commit --quiet --rm "$container" "$1"
  rm -rf "${work:?}/$1"
}

# Stand-ins for the default bases: Debian with this host's Rust, and the packages that distroless/cc is made of.
bases() {
  local build=$work/build-base runtime=$work/runtime-base package
  rm -rf "$build" "$runtime"
  debootstrap --variant=minbase --include=gcc,libc6-dev,ca-certificates,netbase bookworm "$build" >"$work/debootstrap.log"
  for package in base-files netbase tzdata libc6 libssl3 libgcc-s1 libgomp1 libstdc++6; do
    dpkg-deb --extract "$build/var/cache/apt/archives/${package}"_*.deb "$runtime"
  done
  cp -a "$(rustc --print sysroot)"/{bin,lib} "$build/usr/local"
  # The build trusts what this host trusts, so that it works behind a proxy.
  cp /etc/ssl/certs/ca-certificates.crt "$build/etc/ssl/certs"
  import build-base
  import runtime-base
}

build() {
  buildah build --pull-never --build-arg BUILD_IMAGE=localhost/build-base \
    --build-arg RUNTIME_IMAGE=localhost/runtime-base --tag tokend .
}

inside() {
  buildah run --env "TOKEND_LISTEN=$listen" --env "TOKEND_API_KEYS=$key" \
    --volume "$work/downloads:/var/cache/tokend" "$container" -- "$@"
}

# Prints the words of the list $1 in the image's config, a line each.
configured() {
  buildah inspect --type image --format "{{range .Docker.Config.$1}}{{println .}}{{end}}" tokend | grep .
}

fails() {
  ! "$@"
}

becomes_healthy() {
  for _ in {1..60}; do
    inside "${health[@]:1}" && return
    sleep 1
  done
  return 1
}

# On the image's own address. `timeout` ends a server that did start, and cannot run a function.
refuses_to_start() {
  local log
  ! log=$(timeout 30 buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" \
    run "$container" -- "${start[@]}" 2>&1) && grep -F -- --no-auth <<<"$log"
}

encodes() {
  curl --silent --noproxy '*' --oauth2-bearer "${3:-$key}" "$listen/v1/encode" \
    -d "{\"model\": \"$1\", \"text\": \"Hello world\"}" | grep -F "$2"
}

call() {
  container=$(buildah from --pull-never tokend)
  server=
  trap '[[ -z $server ]] || kill "$server"; buildah rm "$container" >/dev/null' EXIT
  local root megabytes file
  root=$(buildah mount "$container")
  megabytes=$(du --summarize --apparent-size --block-size=1MB "$root" | cut -f1)
  expect "the image has $megabytes MB, under 60" test "$megabytes" -lt 60
  for file in LICENSE NOTICE core/src/algorithms/word_breaks/dictionaries/LICENSE; do
    expect "it holds $file" cmp "$file" "$root/usr/share/doc/tokend/$file"
  done

  # As an engine does, start the volume as a copy of the image's folder, owner included.
  rm -rf "$work/downloads"
  cp -a "$root/var/cache/tokend" "$work/downloads"
  mapfile -t health < <(configured Healthcheck.Test)
  mapfile -t start < <(configured Entrypoint && configured Cmd)
  expect "the health check fails before the start" fails inside "${health[@]:1}"
  expect "it does not start without a key" refuses_to_start

  inside "${start[@]}" &
  local runner=$!
  expect "the health check passes after it" becomes_healthy
  server=$(ss --no-header --listening --tcp --processes src "$listen" | grep -oP '"tokend",pid=\K\d+')
  expect "the server is not root" test "$(stat --format %u "/proc/$server")" = 65532
  expect "it refuses another key" encodes icu unauthorized wrong
  expect "it serves a built-in model" encodes icu '["Hello","▁","world"]'
  expect "it serves a model from the hub" encodes t5 '[8774,296,1]'

  kill -TERM "$server"
  server=
  expect "SIGTERM ends it with 0" wait "$runner"
  expect "it wrote only to its volume" test -z "$(find "$root" -user 65532 ! -path "$root/var/cache/tokend")"
}

(($#)) || set -- bases build call
for stage; do
  case $stage in
  bases) bases ;;
  build) build ;;
  call) call ;;
  *) echo "usage: $0 [bases] [build] [call]" >&2 && exit 2 ;;
  esac
done
