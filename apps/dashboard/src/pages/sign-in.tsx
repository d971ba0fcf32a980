import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, useAction } from "../client.ts";
import { Field } from "../parts/field.tsx";
import { PageHeading } from "../parts/layout.tsx";

export function SignInPage({ onSignedIn }: { onSignedIn: () => void }): VNode {
  const [token, setToken] = useState("");
  const action = useAction();

  function signIn(event: Event): void {
    event.preventDefault();
    void action.run(() => call("/session", { body: { token: token.trim() } }).then(onSignedIn));
  }

  return (
    <form class="card narrow" onSubmit={signIn}>
      <PageHeading title="Sign in" />
      <p class="muted">
        This coordinator needs its token: the value of <code>MFLEET_TOKEN</code>, or, if none was set, the content of
        the file <code>token</code> in its data directory. Its log names that file at every start.
      </p>
      <Field label="Token" error={action.error?.message}>
        {(control) => (
          <input
            {...control}
            type="password"
            autocomplete="current-password"
            required
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        )}
      </Field>
      <button type="submit" class="primary" disabled={action.busy}>
        Sign in
      </button>
    </form>
  );
}
