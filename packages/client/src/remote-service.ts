import { randomUUID } from "node:crypto";
import { blob } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Fact, factLine, requireShort } from "@mfleet/gimps";
import { LineSplitter } from "@mfleet/gimps/line-splitter";
import type { Form, Range } from "@mfleet/math";
import * as Api from "@mfleet/protocol";
import { z } from "zod";
import { partsOfList } from "./remote-selection.ts";
import type { ApiRequest, Requester } from "./requester.ts";
import type { Pages, Service, Text } from "./service.ts";

const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 1000;
/** Keeps each request small and quick, however long the user's file is. */
const FACTS_PER_REQUEST = 2000;
/** As long as a coordinator waits for a request to arrive. A proof may have hundreds of megabytes. */
const UPLOAD_TIMEOUT_MS = 300_000;

const posted = (json?: object): ApiRequest => ({ method: "POST", json });
const postedText = (body: string | Blob, searchParams: Record<string, string>): ApiRequest => ({
  method: "POST",
  headers: { "content-type": "text/plain" },
  body,
  searchParams,
});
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

/** `signal` ends every request that is made through the service. */
export function remoteService(requester: Requester, signal?: AbortSignal): Service {
  async function ask<T>(schema: z.ZodType<T>, path: string, request?: ApiRequest): Promise<T> {
    const response = await requester.request(path, { signal, ...request });
    const { data } = schema.safeParse(await response.json().catch(() => undefined));
    if (data === undefined) throw new Error(`${response.url} did not answer as an mfleet server of this version does`);
    return data;
  }

  const cutShort = `the download from ${requester.base} was cut short, so the output is incomplete`;

  async function* download(path: string, searchParams: ApiRequest["searchParams"]): Text {
    const { body } = await requester.request(path, { searchParams, signal });
    const splitter = new LineSplitter();
    try {
      for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
        const lines = splitter.split(piece).map(requireShort);
        if (lines.length > 0) yield `${lines.join("\n")}\n`;
      }
    } catch {
      throw new Error(cutShort);
    }
    if (splitter.unended) throw new Error(cutShort);
  }

  async function* pages(path: string, query?: { form: string }): Pages {
    let isFirst = true;
    for await (const lines of download(path, { ...query, format: "csv" })) {
      yield { rows: isFirst ? lines.slice(lines.indexOf("\n") + 1) : lines };
      isFirst = false;
    }
  }

  const steering = (verb: string) => (id: string) => ask(Api.SearchView, `${searchPath(id)}/${verb}`, posted());
  const order = (verb: string) => (id: string) =>
    ask(Api.WorkerView, `/workers/${encodeURIComponent(id)}/${verb}`, posted());

  return {
    searches: {
      async submit(spec, { idempotencyKey = randomUUID(), reuse } = {}) {
        // Every retry carries the same key, so an answer that was lost does not start the search twice.
        const request = { ...posted(Api.SearchSpec.encode(spec)), headers: { "idempotency-key": idempotencyKey } };
        return { search: await ask(Api.SearchView, "/searches", { ...request, searchParams: { reuse } }) };
      },
      estimate: (spec) => ask(Api.Estimate, "/estimates", posted(Api.SearchSpec.encode(spec))),
      get: (id) => ask(Api.SearchView, searchPath(id)),
      list: async (searchParams) => (await ask(Api.SearchList, "/searches", { searchParams })).searches,
      pause: steering("pause"),
      resume: steering("resume"),
      cancel: steering("cancel"),
      delete: (id) => ask(Api.SearchView, searchPath(id), { method: "DELETE" }),
      pages: (id, table) => pages(`${searchPath(id)}/${table === "rows" ? "results" : table}`),
      resultsFile: (id, reporter) => download(`${searchPath(id)}/results.json.txt`, reporter),
      takeWorkFile: async (bytes, form) =>
        ask(Api.WorkFile, "/work-files", postedText((await blob(bytes)) as Blob, { form: form.name })),
      async select(batches) {
        const key = randomUUID();
        let source: unknown;
        for await (const { text, part } of partsOfList(batches))
          ({ source } = await ask(Api.TakenSelection, "/selections", postedText(text, part ? { key, part } : {})));
        return Api.SelectionFields.parse(source);
      },
    },
    exponents: {
      get: (p, form) => ask(Api.ExponentView, `/exponents/${p}`, { searchParams: { form: form.name } }),
      range: (range, stop, form) =>
        ask(Api.RangeView, rangePath(range), { searchParams: { form: form.name }, signal: stop ?? signal }),
      openPages: (range, form) => pages(`${rangePath(range)}/open`, { form: form.name }),
      factorPages: (range, form) => pages(`${rangePath(range)}/factors`, { form: form.name }),
      async *handOff(source, work) {
        const path = typeof source === "string" ? searchPath(source) : rangePath(source);
        yield* download(`${path}/worktodo.txt`, work);
        return ask(Api.HandOffSummary, `${path}/worktodo`, { searchParams: work });
      },
    },
    workers: {
      list: async () => (await ask(z.object({ workers: z.array(Api.WorkerView) }), "/workers")).workers,
      release: order("release"),
      pause: order("pause"),
      resume: order("resume"),
      forget: order("forget"),
    },
    keys: {
      list: async () => (await ask(Api.KeyList, "/keys")).keys,
      add: (key) => ask(Api.IssuedKey, "/keys", posted(key)),
      release: (name) => ask(Api.KeyView, `/keys/${encodeURIComponent(name)}/release`, { method: "POST" }),
      revoke: (name, redo) =>
        ask(Api.RevokedKey, `/keys/${encodeURIComponent(name)}`, { method: "DELETE", searchParams: { redo } }),
    },
    sources: {
      list: async () => (await ask(Api.SourceList, "/sources")).sources,
      async import(facts, { form, name }) {
        const query = { form: form.name, name: name.slice(-Api.MAX_SOURCE_NAME), key: randomUUID() };
        let added = 0;
        for await (const body of requestBodies(facts, form)) {
          const answer = await ask(Api.FactorImport, "/imports", postedText(body, query));
          if (answer.rejected[0]) throw new Error(`the server refused a line: ${answer.rejected[0].reason}`);
          added += answer.added;
        }
        return { added, ...(await ask(Api.ImportEnd, `/imports/${query.key}/end`, posted())) };
      },
      withdraw: (id) => ask(Api.WithdrawnSource, `/sources/${encodeURIComponent(id)}/withdraw`, posted()),
    },
    proofs: {
      async upload(bytes) {
        const [headers, body] = [{ "content-type": "application/octet-stream" }, (await blob(bytes)) as Blob];
        return ask(Api.TakenProof, "/proofs", { method: "POST", headers, body, timeout: UPLOAD_TIMEOUT_MS });
      },
      async *download(id, p) {
        const { body } = await requester.request(`${searchPath(id)}/proofs/${p}`, { signal });
        try {
          yield* body ?? [];
        } catch {
          throw new Error(cutShort);
        }
      },
    },
    feeds: {
      open: (opening) => ask(Api.OpenedFeed, "/feeds", posted(opening)),
      exchange: (id, request) => ask(Api.FeedReply, `/feeds/${id}/exchange`, posted(Api.FeedRequest.encode(request))),
      assignments: async (id, limit) =>
        (await ask(Api.AssignmentList, `/feeds/${id}/assignments`, { searchParams: { limit } })).assignments,
    },
    overview: () => ask(Api.Overview, "/overview"),
    alert: async (alert) => void (await ask(z.object({}), "/alerts", posted(alert))),
    async follow(id, report, stop = signal) {
      for (let delayMs = FIRST_POLL_MS; ; delayMs = Math.min(1.5 * delayMs, SLOWEST_POLL_MS)) {
        const search = await ask(Api.SearchView, searchPath(id), { signal: stop });
        if (Api.hasEnded(search.state)) return search;
        report(search);
        await sleep(delayMs, undefined, { signal: stop });
      }
    },
    // A server goes on clearing work by itself, and can be asked again.
    async settle() {},
  };
}
