# Source this, then call start_postgres: it runs Debian's PostgreSQL in a temporary folder, on a Unix socket
# only, and exports DTREE_FP_POSTGRES for the tests. Where no server is installed it does nothing, and those
# tests skip. Call stop_postgres on the way out, as in: trap stop_postgres EXIT

start_postgres() {
    postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    [ -x "$postgres_bin/initdb" ] || return 0
    # Not under TMPDIR: the path of a socket must be short, and the server's account must reach it.
    postgres_folder=$(mktemp -d /tmp/dtree-fp-postgres.XXXXXX) || return
    if [ "$(id -u)" = 0 ]; then chown postgres "$postgres_folder"; fi
    run_postgres initdb -D data -U dtree_fp -A trust -E UTF8 --no-locale --no-sync >/dev/null || return
    run_postgres pg_ctl -D data -l log -o "-k $postgres_folder -c listen_addresses= -F" -s -w start || return
    export DTREE_FP_POSTGRES="host=$postgres_folder user=dtree_fp dbname=postgres"
}

stop_postgres() {
    [ -n "${postgres_folder:-}" ] || return 0
    run_postgres pg_ctl -D data -m immediate -s stop || true
    rm -rf "$postgres_folder"
    unset postgres_folder DTREE_FP_POSTGRES
}

# The server refuses to run as root.
run_postgres() (
    program="$postgres_bin/$1"
    shift
    cd "$postgres_folder" || exit
    if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "$program" "$@"; else "$program" "$@"; fi
)
