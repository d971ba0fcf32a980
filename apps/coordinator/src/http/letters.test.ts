import { beforeAll, expect, test } from "vitest";
import { factorSpec, openTestApp } from "./testing/test-app.ts";

let api: Awaited<ReturnType<typeof openTestApp>>;
beforeAll(async () => {
  api = await openTestApp();
});

const estimate = (payload) => api.app.inject({ method: "POST", url: "/api/v1/estimates", payload });

test("W says the form of a search, an exponent and a range", async () => {
  const search = await api.finish(factorSpec("W29", "w29", 1, 12));
  expect((await api.get(`${search}/results?format=csv`)).body).toBe("exponent,factor\n29,59\n");
  for (const path of ["/exponents/W29", "/exponents/W29?form=wagstaff"]) {
    expect((await api.get(path)).json()).toMatchObject({ form: "wagstaff", state: "factored" });
  }
  expect((await api.get("/ranges/29..W29")).json().counts.factored).toBe(1);
  expect((await api.get("/exponents/M29")).json().state).toBe("open");
});

test("a letter that contradicts the form, or another letter, is refused", async () => {
  const assignments = [{ exponent: "M67", bits: { from: 1, to: 20 } }];
  for (const response of [
    await api.get("/exponents/M67?form=wagstaff"),
    await api.get("/exponents/W67?form=mersenne"),
    await api.get("/ranges/M3..W67/open"),
    await estimate(factorSpec("M67", "67", 1, 20, { form: "wagstaff" })),
    await estimate({ kind: "factor", form: "wagstaff", assignments }),
    await estimate({ kind: "deepen", form: "wagstaff", exponents: { from: "3", to: "M67" } }),
    await estimate({ kind: "perfect", exponents: { from: "3", to: "W67" } }),
  ]) {
    expect([response.statusCode, response.json().error]).toEqual([400, expect.stringMatching(/Wagstaff.*number/)]);
  }
});
