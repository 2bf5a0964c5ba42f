#!/bin/bash
# Runs schemathesis, with every check, against /v1 on SQLite and on PostgreSQL.
# It invents URLs, so it and the server run in a network namespace that has only loopback.
#
# Usage: fuzz.sh FETCHGATE [SCHEMATHESIS [EXAMPLES]]
set -euo pipefail

fetchgate=$(realpath "$1")
schemathesis=$(realpath -s "$(command -v "${2:-schemathesis}")")
examples=${3:-25}
base=http://127.0.0.1:3076

fuzz() (
  folder=$(mktemp -d)
  cd "$folder"
  run=(env -i FETCHGATE_DATA_DIR="$folder" FETCHGATE_DATABASE_URL="$1" FETCHGATE_DNS=127.0.0.1:53
    FETCHGATE_ALLOW_TARGETS=127.0.0.1:3076 FETCHGATE_CHROMIUM=/nonexistent "$fetchgate")
  "${run[@]}" account create fuzz --rpm 100000 --concurrency 0 --daily-limit 0 --free-calls 100000 >/dev/null
  key=$("${run[@]}" key create fuzz)
  "${run[@]}" serve 2>log &
  trap 'kill $!; wait; rm -rf "$folder"' EXIT
  timeout 60 sh -c 'until grep -q listening log; do sleep 0.1; done'

  # The examples are pointed at a page that exists here, so that successes are checked too.
  no_proxy='*' python3 -c "import urllib.request as r; r.urlretrieve('$base/v1/openapi.json', 'openapi.json')"
  sed -i "s|https://example.com/|$base/llms.txt|g" openapi.json
  env -i "$schemathesis" run openapi.json --url "$base" --header "Authorization: Bearer $key" \
    --checks all --max-examples "$examples" --seed 1 --request-timeout 200
  grep -q '"code":"ok"' log || { echo "no call succeeded" >&2 && exit 1; }
  if grep '"code":"internal_error"' log; then exit 1; fi
)

case ${FUZZ_STAGE:-} in
"")
  as_user=()
  [ "$(id -u)" = 0 ] || as_user=(--map-current-user --keep-caps)
  FUZZ_STAGE=isolated exec unshare --net "${as_user[@]}" "$0" "$@"
  ;;
isolated)
  PATH=$PATH:/usr/sbin ip link set lo up
  fuzz ""
  FUZZ_STAGE=postgres pg_virtualenv -t "$0" "$@"
  ;;
postgres)
  fuzz "postgres://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT/$PGDATABASE"
  ;;
esac
