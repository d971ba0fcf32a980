import { Readable } from "node:stream";
import { FORMS, MERSENNE, primesBetween } from "@mfleet/math";
import { expect, test } from "vitest";
import { ExponentListReader } from "./exponent-list.ts";
import { MAX_LISTED_RANGES } from "./list-limits.ts";

async function read(text, form = MERSENNE) {
  const reader = new ExponentListReader(form);
  const items = [];
  for await (const batch of reader.readAll(Readable.from([Buffer.from(text)]))) items.push(...batch);
  return { items, notices: reader.notices() };
}

test.each([
  ["bare lines", "138000001\n1000003"],
  ["a BOM, CRLF and blank lines", "\ufeff138000001\r\n\r\n  1000003  \r\n"],
  ["UTF-16", Buffer.from("\ufeff138000001\r\n1000003\r\n", "utf16le")],
  ["comments", "# 2 to do\n138000001 # mine\n// later\n1000003// and this\n"],
  ["letters", "M138000001\nm1000003"],
  ["commas", '138,000,001\n"1,000,003"'],
  ["other marks between thousands", "138.000.001\nM1\u202f000\u202f003"],
  ["Swiss and programmers' marks", "138'000'001\n1_000_003"],
  ["a spreadsheet's spellings that lose nothing", "1.38000001E+08,,\n,,\n1000003.00,,"],
  ["cells kept as text", `="138000001"\n'1000003`],
  ["one named column", "Exponent\n138,000,001\n1000003"],
  ["CSV", "exponent,bits\n138000001,67\n1000003,0\n"],
  ["a later column", 'name;P;bits\n"a;b";138000001;67\n;1000003;\n'],
  ["two files joined", "exponent,bits\n138000001,67\nexponent,bits\n1000003,0\n"],
  ["a printed table", " exponent  bits\n138000001    67\n  1000003     0\n"],
  ["Markdown", "| p | bits |\n|---|---|\n| 138000001 | 67 |\n| 1000003 | 0 |"],
  ["printed JSON", '[\n{"exponent":"138000001","bits":"67"},\n{"exponent":"1000003","bits":"0"}\n]\n'],
  ["indented JSON", JSON.stringify([{ p: 138000001, bits: 67 }, { p: 1000003 }], null, 2)],
  ["JSON with more in it", '{"p":138000001,"note":"}[\\"","runs":[{"b1":5}]}\n{"p":1000003}'],
  ["an array", '[138000001, "1000003"]'],
  ["work lines", "[Worker #1]\nFactor=N/A,138000001,67,68\nPRP=N/A,1,2,1000003,-1,67,1"],
  ["P-1 lines", "Pfactor=N/A,1,2,138000001,-1,67,1\nPfactor=N/A,1,2,1000003,-1,67,1"],
])("reads %s", async (_name, text) => {
  expect((await read(text)).items).toEqual([138000001n, 1000003n]);
});

test("reads ranges, and says which lines it took for a title", async () => {
  expect(await read("Open exponents, 2024\n\np\nM11..M31\n1e6..1000100\n13..13")).toEqual({
    items: [{ from: 11n, to: 31n }, { from: 1000000n, to: 1000100n }, 13n],
    notices: ["Took line 1 for a title."],
  });
  expect((await read("W29", FORMS.wagstaff)).items).toEqual([29n]);
  await expect(read("3\n2", FORMS.wagstaff)).rejects.toThrow("line 2: W2 is no Wagstaff number");
});

test.each([
  ["11\n\n15", "line 3: the exponent 15 is not prime"],
  ["15\n11", "line 1: the exponent 15 is not prime"],
  ["15\nexponent\n11", "line 1: the exponent 15 is not prime"],
  ["1.38E+08", 'line 1: "1.38E+08" has been rounded'],
  ["p;bits\n1,38E+08;3", "line 2: "],
  ["11\n1.009", "line 2: "],
  ["exponent: 1000003\n11", "line 1: "],
  ["11\ntotal", "line 2: "],
  ["11\n-13", "line 2: "],
  ["11\n#N/A", "line 2: "],
  ["1000003,67", 'line 1: "1000003,67" has several columns'],
  ["exponent,bits\n1,000,003,67", "line 2: expected 2 columns"],
  ["exponent,bits\n,67", 'line 2: ",67" has no exponent'],
  ["11\nW13", "line 2: it is about a Wagstaff number"],
  ["11\n18446744073709551629", "line 2: the exponent 18446744073709551629 is not below 2^64"],
  ["11\nPRP=N/A,3,2,13,-1", "line 2: "],
  ['[\n{"exponent":"11"},\n{"exponent":"13', "line 3: "],
  ['[\n{"exponent":"11"},\n{"n":"13"}\n]', "line 3: "],
  ['[{"exponent":11},{"n":13},{"exponent":17}]', "line 1: an object that ends in"],
  [JSON.stringify([{ p: 11 }, { n: 13 }], null, 2), "line 7: an object that ends in"],
  ['[\n{"exponent":"11"},\n', "cut short"],
  ["[11, 13", "cut short"],
  ['{"rows":[{"exponent":"11"}],"next":"11"}', "one page"],
  ["exponent,bits\n", "no line holds an exponent"],
  ["", "no line holds an exponent"],
  ["11..13\n".repeat(MAX_LISTED_RANGES + 1), `line ${MAX_LISTED_RANGES + 1}: a list holds at most`],
])("refuses file %#", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test("finds a composite among primes that are many enough to be sieved", async () => {
  const primes = [...primesBetween(1_000_000n, 1_400_000n)];
  expect((await read(primes.join("\n"))).items).toEqual(primes);
  await expect(read(`${primes.join("\n")}\n${1181 * 1187}`)).rejects.toThrow(`line ${primes.length + 1}: `);
});
