// Runs in the queue board, which would keep its last jobs on show after a sign-out. A reload gives the way to sign in.
const CHECK_MS = 2000;

async function check() {
  const session = await fetch("/api/v1/session")
    .then((response) => (response.ok ? response.json() : undefined))
    .catch(() => undefined);
  if (session && session.role !== "operator") location.reload();
  else setTimeout(check, CHECK_MS);
}

check();
