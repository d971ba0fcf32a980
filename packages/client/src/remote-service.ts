import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Fact, factLine } from "@mfleet/gimps";
import type { Form, Range } from "@mfleet/math";
import {
  AssignmentList,
  Estimate,
  FactorImport,
  FeedReply,
  FeedRequest,
  HandOffSummary,
  hasEnded,
  ImportEnd,
  IssuedKey,
  KeyList,
  MAX_SOURCE_NAME,
  OpenedFeed,
  RangeView,
  RevokedKey,
  SearchList,
  SearchSpec,
  SearchView,
  SourceList,
  WithdrawnSource,
  WorkerView,
  WorkFile,
} from "@mfleet/protocol";
import { z } from "zod";
import type { ApiRequest, Requester } from "./requester.ts";
import type { Service, Text } from "./service.ts";

const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 1000;
/** Keeps each request small and quick, however long the user's file is. */
const FACTS_PER_REQUEST = 2000;
const TEXT = { "content-type": "text/plain" };

const posted = (json: object): ApiRequest => ({ method: "POST", json });
const searchPath = (id: string): string => `/searches/${encodeURIComponent(id)}`;
const rangePath = ({ from, to }: Range): string => `/ranges/${from}..${to}`;

async function* requestBodies(batches: AsyncIterable<readonly Fact[]>, form: Form): AsyncIterable<string> {
  const lines: string[] = [];
  for await (const facts of batches) {
    for (const fact of facts)
      if (lines.push(factLine(fact, form)) === FACTS_PER_REQUEST) yield lines.splice(0).join("\n");
  }
  if (lines.length > 0) yield lines.join("\n");
}

async function* withoutHeader(csv: Text): Text {
  let isFirst = true;
  for await (const lines of csv) {
    yield isFirst ? lines.slice(lines.indexOf("\n") + 1) : lines;
    isFirst = false;
  }
}

/** `signal` ends every request that is made through the service. */
export function remoteService(requester: Requester, signal?: AbortSignal): Service {
  async function ask<T>(schema: z.ZodType<T>, path: string, request?: ApiRequest): Promise<T> {
    const response = await requester.request(path, { signal, ...request });
    const { data } = schema.safeParse(await response.json().catch(() => undefined));
    if (data === undefined) throw new Error(`${response.url} did not answer as an mfleet server of this version does`);
    return data;
  }

  async function* download(path: string, searchParams: ApiRequest["searchParams"]): Text {
    const { body } = await requester.request(path, { searchParams, signal });
    const cutShort = `the download from ${requester.base} was cut short, so the output is incomplete`;
    let unended = "";
    try {
      for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
        const text = unended + piece;
        const end = text.lastIndexOf("\n") + 1;
        unended = text.slice(end);
        if (end > 0) yield text.slice(0, end);
      }
    } catch {
      throw new Error(cutShort);
    }
    if (unended) throw new Error(cutShort);
  }

  return {
    alert: async (alert) => void (await ask(z.object({}), "/alerts", posted(alert))),
    feeds: {
      open: (opening) => ask(OpenedFeed, "/feeds", posted(opening)),
      exchange: (id, request) => ask(FeedReply, `/feeds/${id}/exchange`, posted(FeedRequest.encode(request))),
      assignments: async (id, limit) =>
        (await ask(AssignmentList, `/feeds/${id}/assignments`, { searchParams: { limit } })).assignments,
    },
    estimate: (spec) => ask(Estimate, "/estimates", posted(SearchSpec.encode(spec))),
    submit(spec, idempotencyKey = randomUUID()) {
      // Every retry carries the same key, so an answer that was lost does not start the search twice.
      return ask(SearchView, "/searches", {
        ...posted(SearchSpec.encode(spec)),
        headers: { "idempotency-key": idempotencyKey },
      });
    },
    search: (id) => ask(SearchView, searchPath(id)),
    async searches(limit) {
      return (await ask(SearchList, "/searches", { searchParams: { limit } })).searches;
    },
    steer: (id, steering) => ask(SearchView, `${searchPath(id)}/${steering}`, { method: "POST" }),
    delete: (id) => ask(SearchView, searchPath(id), { method: "DELETE" }),
    async follow(id, report, stop) {
      for (let delayMs = FIRST_POLL_MS; ; delayMs = Math.min(1.5 * delayMs, SLOWEST_POLL_MS)) {
        const search = await ask(SearchView, searchPath(id), { signal: stop });
        if (hasEnded(search.state)) return search;
        report(search);
        await sleep(delayMs, undefined, { signal: stop });
      }
    },
    rows: (id, listing) => withoutHeader(download(`${searchPath(id)}/${listing}`, { format: "csv" })),
    resultsFile: (id, reporter) => download(`${searchPath(id)}/results.json.txt`, reporter),
    resultsSoFar: (id, reporter) => download(`${searchPath(id)}/results.json.txt`, reporter),
    async *handOff(source, work) {
      const path = typeof source === "string" ? searchPath(source) : rangePath(source);
      yield* download(`${path}/worktodo.txt`, work);
      return ask(HandOffSummary, `${path}/worktodo`, { searchParams: work });
    },
    range: (exponents, form) => ask(RangeView, rangePath(exponents), { searchParams: { form: form.name } }),
    openExponents: (exponents, form) =>
      withoutHeader(download(`${rangePath(exponents)}/open`, { format: "csv", form: form.name })),
    async importFacts(batches, form, name) {
      const key = randomUUID();
      let added = 0;
      for await (const body of requestBodies(batches, form)) {
        const answer = await ask(FactorImport, "/imports", {
          method: "POST",
          headers: TEXT,
          body,
          searchParams: { form: form.name, name: name.slice(-MAX_SOURCE_NAME), key },
        });
        if (answer.rejected[0]) throw new Error(`the server refused a line: ${answer.rejected[0].reason}`);
        added += answer.added;
      }
      return { added, ...(await ask(ImportEnd, `/imports/${key}/end`, { method: "POST" })) };
    },
    sources: async () => (await ask(SourceList, "/sources")).sources,
    withdrawSource: (id) => ask(WithdrawnSource, `/sources/${encodeURIComponent(id)}/withdraw`, { method: "POST" }),
    takeWorkFile(bytes, form) {
      const body = new Blob([bytes as BlobPart]);
      return ask(WorkFile, "/work-files", { method: "POST", headers: TEXT, body, searchParams: { form: form.name } });
    },
    workers: async () => (await ask(z.object({ workers: z.array(WorkerView) }), "/workers")).workers,
    orderWorker: (id, order) => ask(WorkerView, `/workers/${encodeURIComponent(id)}/${order}`, { method: "POST" }),
    keys: async () => (await ask(KeyList, "/keys")).keys,
    addKey: (key) => ask(IssuedKey, "/keys", posted(key)),
    revokeKey: (name, redo) =>
      ask(RevokedKey, `/keys/${encodeURIComponent(name)}`, { method: "DELETE", searchParams: { redo } }),
  };
}
