import type { Overview } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { useAction } from "./action.ts";
import { useArrival } from "./arrival.ts";
import { call } from "./client.ts";
import { useKeptFocus } from "./focus.ts";
import { sentence } from "./format.ts";
import { useLive } from "./live.ts";
import { NewSearchPage } from "./new-search/page.tsx";
import { OutageContext } from "./outage.ts";
import { ExponentPage } from "./pages/exponent.tsx";
import { FactorsPage } from "./pages/factors.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import { SearchesPage } from "./pages/searches.tsx";
import { SignInPage } from "./pages/sign-in.tsx";
import { WorkersPage } from "./pages/workers.tsx";
import { ActionButton } from "./parts/action-button.tsx";
import { Empty, Missing, Notice } from "./parts/layout.tsx";
import { TopBar } from "./parts/top-bar.tsx";
import { Trouble } from "./parts/trouble.tsx";
import { RangePage } from "./range/page.tsx";
import { queries, useReadFailure } from "./resource.ts";
import { OperatorOnly, ViewerContext } from "./role.tsx";
import { useParams, useRoute } from "./route.ts";
import { SearchPage } from "./search/page.tsx";
import { ThemeContext, useTheme } from "./theme.ts";

function Page({ route: [section = "", ...rest], overview }: { route: string[]; overview: Overview }): VNode {
  const [id] = rest;
  if (section === "") return <OverviewPage overview={overview} />;
  if (section === "new") {
    return (
      <OperatorOnly otherwise={<Missing title="A viewer cannot start a search" />}>
        <NewSearchPage preset={rest} overview={overview} />
      </OperatorOnly>
    );
  }
  if (section === "searches")
    return id ? <SearchPage id={id} overview={overview} /> : <SearchesPage overview={overview} />;
  if (section === "range") return <RangePage range={id} overview={overview} />;
  if (section === "workers") return <WorkersPage overview={overview} />;
  if (section === "factors") return <FactorsPage overview={overview} />;
  if (section === "exponents" && id) return <ExponentPage p={id} now={overview.at} />;
  return <Missing title="No such page" />;
}

function SignOut({ onSignedOut }: { onSignedOut: () => void }): VNode {
  const action = useAction({ readOnly: true, unattended: true });
  return (
    <>
      <ActionButton class="quiet" action={action} work={() => call("/session", { method: "DELETE" }).then(onSignedOut)}>
        Sign out
      </ActionButton>
      {action.error && <Notice tone="bad">You are still signed in. {sentence(action.error.message)}</Notice>}
    </>
  );
}

export function App(): VNode {
  const [{ session, overview, lost }, reconnect] = useLive();
  const [theme, toggleTheme] = useTheme();
  const route = useRoute();
  const path = route.join("/");
  // A zoom stays on its page, so that the focus and the scroll do too.
  const page = route[0] === "range" ? "range" : path;
  const main = useArrival(page, path);
  useKeptFocus();
  const readFailure = useReadFailure();
  const outage = lost ?? readFailure;
  const isSignedOut = session?.signedIn === false;

  useEffect(() => {
    if (isSignedOut) queries.clear();
  }, [isSignedOut]);

  // The queue board sends those who are not signed in here.
  const leavesForQueues = useParams().then === "queues" && session?.signedIn;
  useEffect(() => {
    if (leavesForQueues) location.replace("/queues");
  }, [leavesForQueues]);

  return (
    <ThemeContext.Provider value={theme}>
      <OutageContext.Provider value={outage}>
        <ViewerContext.Provider value={session?.role === "viewer"}>
          <TopBar section={route[0] ?? ""} isOpen={overview !== undefined} />
          <main ref={main} tabIndex={-1}>
            <Trouble outage={outage} overview={overview} />
            {isSignedOut && <SignInPage onSignedIn={reconnect} />}
            {overview && <Page key={page} route={route} overview={overview} />}
            {!overview && !outage && !isSignedOut && <Empty>Connecting to the coordinator…</Empty>}
          </main>
          <footer>
            <a href="/docs">API</a>
            <OperatorOnly>{overview?.fleet.mode === "cluster" && <a href="/queues">Queues</a>}</OperatorOnly>
            <button type="button" class="quiet" onClick={toggleTheme}>
              {theme === "dark" ? "Light theme" : "Dark theme"}
            </button>
            {session?.tokenRequired && session.signedIn && <SignOut onSignedOut={reconnect} />}
          </footer>
        </ViewerContext.Provider>
      </OutageContext.Provider>
    </ThemeContext.Provider>
  );
}
