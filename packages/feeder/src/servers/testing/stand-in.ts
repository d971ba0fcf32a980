/** PrimeNet and mersenne.ca on loopback, as far as their protocols are known. It refuses a request that breaks them. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export const CREDIT = 0.25;
const HEX = /^[0-9a-f]{32}$/i;
const started = [];

export const aidOf = (p) => createHash("md5").update(`${p}`).digest("hex").toUpperCase();

export const primeNetReply = (code, fields = {}, detail = code ? "no" : "SUCCESS") =>
  `${Object.entries({ pnErrorResult: code, pnErrorDetail: detail, ...fields })
    .map((field) => field.join("="))
    .join("\n")}\n==END==\n`;

export const receipt = ({ accepted = 0, unknown = 0, rejected = {} }) =>
  JSON.stringify({
    user_message: "Done",
    results: {
      unknown,
      rejected: Object.values(rejected).flat().length,
      accepted: accepted ? { TF: accepted } : [],
      factors: { new: 0 },
      ghd: accepted ? { TF: accepted * CREDIT } : [],
    },
    lines: { rejected },
  });

export function stopStandIns() {
  for (const server of started.splice(0)) server.close().closeAllConnections();
}

/**
 * `jobs` are [p, from, to]. A test may set `intercept(step, serve, fields)`, which gives the reply: a text, `{ status,
 * headers }`, or nothing to cut the connection. `serve()` does what the server would, and gives its reply.
 */
export async function startStandIn(jobs = []) {
  const standIn = {
    pool: [...jobs],
    /** By exponent. */
    reserved: new Map(),
    mostReserved: 0,
    machines: new Set(),
    /** The account that PrimeNet gives a machine to. */
    userOf: (id) => id,
    requests: [],
    /** Every result line that reached it, and those that it took. */
    received: [],
    accepted: [],
    violations: [],
    steps: () => standIn.requests.map(({ step }) => step),
    intercept: (_step, serve) => serve(),
  };
  const { pool, reserved, machines } = standIn;
  const heldBy = (machine) => [...reserved.values()].filter((held) => held.machine === machine);

  function reserve(machine, count) {
    const given = pool.splice(0, count).map(([p, from, to]) => ({ p, from, to, machine }));
    for (const job of given) reserved.set(`${job.p}`, job);
    standIn.mostReserved = Math.max(standIn.mostReserved, reserved.size);
    return given;
  }

  function takeResult(line) {
    const { exponent, program, bitlo } = JSON.parse(line);
    assert.equal(program.name, "mfleet");
    standIn.received.push(line);
    const isOurs = reserved.get(`${exponent}`)?.from === bitlo && reserved.delete(`${exponent}`);
    if (isOurs) standIn.accepted.push(line);
    return isOurs;
  }

  function primeNet(step, q) {
    assert.deepEqual([q.px, q.v, q.ss, q.sh], ["GIMPS", "0.95", "19191919", "ABCD".repeat(8)]);
    assert.match(q.g, HEX);
    if (step === "uc") {
      assert.match(q.hg, HEX);
      assert.match(q.a, /^[^,]+,mfleet,v[\d.]+$/);
      for (const key of "wg c f L1 L2 np hp m s h r".split(" ")) assert(q[key]?.length <= 64, key);
      assert(q.u.length <= 20 && q.cn.length <= 20);
      machines.add(q.g);
      const u = standIn.userOf(q.u);
      return primeNetReply(0, { g: q.g, u, un: u, cn: q.cn, od: 0 });
    }
    if (!machines.has(q.g)) return primeNetReply(30);
    const assignment = (job) =>
      job ? primeNetReply(0, { k: aidOf(job.p), w: 2, n: job.p, sf: job.from, ef: job.to }) : primeNetReply(40);
    if (step === "po") assert(q.DaysOfWork >= 1);
    if (step === "po") return primeNetReply(0, { w: q.w, nw: q.nw, DaysOfWork: q.DaysOfWork });
    if (step === "ga") return assignment(reserve(q.g, 1)[0]);
    if (step === "recover")
      return q.a === "0" ? primeNetReply(0, { a: heldBy(q.g).length }) : assignment(heldBy(q.g)[q.a - 1]);
    if (step === "ar") {
      const { exponent, bitlo, bithi, factors, aid } = JSON.parse(q.m);
      const expected = [aid, exponent, factors ? 1 : 4, bitlo, bithi, factors, 1];
      assert.deepEqual([q.k, q.n, q.r, q.sf, q.ef, q.f, q.d].map(String), expected.map(String));
      assert.equal(aid, aidOf(exponent));
      return takeResult(q.m) ? primeNetReply(0, {}, `Accepted.\rCPU credit is ${CREDIT} GHz-days.`) : primeNetReply(43);
    }
    const job = heldBy(q.g).find(({ p }) => aidOf(p) === q.k);
    if (!job) return primeNetReply(43);
    if (step === "ap") assert(q.p >= 0 && q.p <= 100 && q.d > 0 && /^\d+$/.test(q.e) && q.stage === `TF${job.from}`);
    else if (step === "au" && reserved.delete(`${job.p}`)) pool.push([job.p, job.from, job.to]);
    return primeNetReply(0);
  }

  function tf1g(step, form) {
    assert(form.gimps_login);
    if (step === "submit") {
      const lines = form.results_file.trimEnd().split("\n");
      const rejected = lines.filter((line) => !takeResult(line));
      return receipt({ accepted: lines.length - rejected.length, rejected: { "not needed": rejected } });
    }
    assert.match(form.cpu, HEX);
    const held = heldBy(form.cpu);
    if (step === "unreserve") {
      for (const { p, from, to } of held) if (reserved.delete(`${p}`)) pool.push([p, from, to]);
      return JSON.stringify({ unreserved_count: held.length });
    }
    if (step === "get") assert(form.download_worktodo === "1" && form.min_exponent >= 1e9 && form.max_exponent < 1e10);
    const listed = step === "get" ? reserve(form.cpu, Number(form.max_assignments)) : held;
    return listed.map(({ p, from, to }) => `Factor=${p},${from},${to}\n`).join("");
  }

  async function read(request) {
    const { pathname, searchParams } = new URL(request.url, "http://stand-in");
    assert.match(request.headers["user-agent"], /^mfleet\//);
    if (pathname === "/v5server/") {
      const fields = Object.fromEntries(searchParams);
      return { step: fields.t === "ga" && fields.a ? "recover" : fields.t, fields, serve: primeNet };
    }
    const headers = { "content-type": request.headers["content-type"] };
    const fields = Object.fromEntries(await new Response(await buffer(request), { headers }).formData());
    if (pathname === "/tf1G.php") {
      return {
        step: fields.myassignments ? "recover" : fields["unreserve-all"] ? "unreserve" : "get",
        fields,
        serve: tf1g,
      };
    }
    assert.equal(request.url, "/submit-results.php?json=1");
    return { step: "submit", fields: { ...fields, results_file: await fields.results_file.text() }, serve: tf1g };
  }

  const server = createServer(async (request, response) => {
    try {
      const { step, fields, serve } = await read(request);
      standIn.requests.push({ step, fields, atMs: performance.now() });
      const reply = await standIn.intercept(step, () => serve(step, fields), fields);
      if (reply === undefined) request.socket.destroy();
      else if (typeof reply === "string") response.end(reply);
      else response.writeHead(reply.status, reply.headers).end();
    } catch (error) {
      standIn.violations.push(error);
      response.writeHead(400).end();
    }
  }).listen(0, "127.0.0.1");
  started.push(server);
  await once(server, "listening");
  return Object.assign(standIn, { url: `http://127.0.0.1:${server.address().port}` });
}

/** An `intercept` that gives these replies to the next requests of one step. A function is given `serve`. */
export const failing =
  (which, ...replies) =>
  (step, serve) => {
    if (step !== which || replies.length === 0) return serve();
    const reply = replies.shift();
    return typeof reply === "function" ? reply(serve) : reply;
  };

/** The server does what it is asked, and its reply is lost. */
export const lost = (serve) => void serve();
