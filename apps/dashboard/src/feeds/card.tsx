import type { FeedView, Overview } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { useAction } from "../action.ts";
import { amount, counted, duration, integer, sentence } from "../format.ts";
import { OutageContext } from "../outage.ts";
import { DownloadLink, download } from "../parts/download.tsx";
import { Card, Failure, Notice, Stat } from "../parts/layout.tsx";
import { Ago, Badge } from "../parts/status.tsx";
import { pathTo } from "../route.ts";

const SOURCES = { folder: "a work folder", primenet: "PrimeNet", tf1g: "mersenne.ca" };

interface FeedCardProps {
  feed: FeedView;
  overview: Overview;
  isOwnPage?: boolean;
}

function Origin({ feed: { source, state, heardAt, hasFeeder }, now }: { feed: FeedView; now: string }): VNode {
  const feeder = source === "folder" ? "mfleet watch" : "mfleet gimps";
  const shownState = state === "running" && !hasFeeder ? "stopped" : state;
  return (
    <p class="muted byline">
      {shownState !== "running" && <Badge state={shownState} />} Work from {SOURCES[source]}.{" "}
      {heardAt === null && `${feeder} has not called since the coordinator started.`}
      {heardAt !== null && !hasFeeder && (
        <>
          {feeder} last called <Ago time={heardAt} now={now} />. Until it is back, no work comes in and no result goes
          out.
        </>
      )}
    </p>
  );
}

function Figures({ feed, overview: { fleet } }: FeedCardProps): VNode {
  const { source, inHand, secondsLeft, results, isProven } = feed;
  const { held, ready, sent, acknowledged, refused } = results;
  const outage = useContext(OutageContext);
  const isFolder = source === "folder";
  // A feed goes by the last rate that the fleet had, even once nothing is running.
  const isTimed = !outage && fleet.ghzDaysPerDay > 0 && inHand > 0 && feed.state === "running" && secondsLeft !== null;
  const probation = !isFolder && !isProven ? "; one at a time until a “no factor” is accepted" : "";
  return (
    <dl class="stats">
      <Stat label="In hand" note={`${amount(feed.ghzDaysInHand)} GHz-days${probation}`}>
        {integer(inHand)}
      </Stat>
      <Stat label="Time left">{isTimed ? duration(secondsLeft) : "–"}</Stat>
      <Stat label="Held" note={`${integer(held)} for a check, ${integer(ready + sent)} to hand in`}>
        {integer(held + ready + sent)}
      </Stat>
      <Stat label="Sent" note={`${integer(feed.factored)} with a factor`}>
        {integer(acknowledged)}
      </Stat>
      {!isFolder && <Stat label="Refused">{integer(refused)}</Stat>}
      {!isFolder && (
        <Stat label="Credit" note="GHz-days, from the server">
          {amount(feed.ghzDaysCredited)}
        </Stat>
      )}
    </dl>
  );
}

/** On its search's own page, it offers its lines in place of a link there. */
export function FeedCard({ feed, overview, isOwnPage }: FeedCardProps): VNode {
  const action = useAction({ readOnly: true });
  const path = `/searches/${feed.id}/results.json.txt`;
  const aside = isOwnPage ? (
    <DownloadLink action={action} path={path} work={() => download(path, "No result has been sent yet.")}>
      Download results.json.txt
    </DownloadLink>
  ) : (
    <a href={pathTo("searches", feed.id)}>Its search</a>
  );
  const unlisted = feed.results.refused - feed.refusals.length;
  return (
    <Card title={isOwnPage ? "Feed" : `Feed ${feed.name}`} aside={aside}>
      <Origin feed={feed} now={overview.at} />
      <Failure error={action.error} />
      {feed.problem && <Notice tone="warn">{sentence(feed.problem)}</Notice>}
      {feed.notices.map((notice) => (
        <Notice key={notice} tone="warn">
          {sentence(notice)}
        </Notice>
      ))}
      <Figures feed={feed} overview={overview} />
      {isOwnPage &&
        feed.refusals.map(({ exponent, answer, line }) => (
          <Notice key={line} tone="bad">
            The result for <a href={pathTo("exponents", exponent)}>M{exponent}</a> was refused, and is kept: {answer}
          </Notice>
        ))}
      {isOwnPage && unlisted > 0 && <p class="muted">And {counted(unlisted, "earlier refusal")}.</p>}
    </Card>
  );
}
