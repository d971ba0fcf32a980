#!/bin/sh
# Starts Redis with a coordinator user and a worker user, whose passwords are made at the first start.
# Arguments go to redis-server.
#
#   SECRETS_DIR     holds coordinator/password, worker/password and tls/ (default /secrets)
#   REDIS_TLS_HOST  the name or address that remote workers dial; when set, TLS is served too
#   REDIS_TLS_PORT  default 6380
set -eu
umask 077
here=$(dirname "$0")
secrets=${SECRETS_DIR:-/secrets}
mkdir -p "$secrets/coordinator" "$secrets/worker" "$secrets/tls"

for user in coordinator worker; do
  [ -s "$secrets/$user/password" ] || openssl rand -hex 32 >"$secrets/$user/password"
done

hash_of() { tr -d '\r\n' <"$secrets/$1/password" | openssl dgst -sha256 -r | cut -c 1-64; }
rules_of() { grep -v '^#' "$here/$1.acl" | tr '\n' ' '; }
{
  echo "user default off"
  for user in coordinator worker; do echo "user $user on #$(hash_of $user) $(rules_of $user)"; done
} | sed 's/  */ /g; s/ $//' >"$secrets/coordinator/users.acl"

if [ -n "${REDIS_TLS_HOST:-}" ]; then
  case $REDIS_TLS_HOST in
    *[!A-Za-z0-9.:-]*) echo "REDIS_TLS_HOST must be a host name or an IP address" >&2; exit 2 ;;
    *:*) name=IP:$REDIS_TLS_HOST ;;
    *[!0-9.]*) name=DNS:$REDIS_TLS_HOST ;;
    *) name=IP:$REDIS_TLS_HOST ;;
  esac
  if [ "$(cat "$secrets/tls/name" 2>/dev/null)" != "$name" ]; then
    # Not a CA, so a worker that trusts this certificate trusts nothing else because of it.
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj "/CN=mfleet Redis" \
      -addext "subjectAltName=$name" -addext "basicConstraints=critical,CA:FALSE" \
      -keyout "$secrets/tls/redis.key" -out "$secrets/tls/redis.crt"
    chmod 644 "$secrets/tls/redis.crt"
    echo "$name" >"$secrets/tls/name"
  fi
  set -- --tls-port "${REDIS_TLS_PORT:-6380}" --tls-auth-clients no \
    --tls-cert-file "$secrets/tls/redis.crt" --tls-key-file "$secrets/tls/redis.key" "$@"
fi

exec redis-server "$here/redis.conf" --aclfile "$secrets/coordinator/users.acl" "$@"
