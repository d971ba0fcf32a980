import { buildShader, WIDE_GPU } from "@mfleet/codegen";
import { expect, onTestFinished, test } from "vitest";
import { listOffers, openDevice } from "./open.ts";
import { standIn } from "./testing/stand-in.ts";

process.env.STAND_IN_CARDS = "86 120";
const driver = standIn();
const LANES = 64;

/** Each workgroup reverses its words, through the far end of more local memory than a kernel gets unasked. */
const shader = () =>
  buildShader(WIDE_GPU, LANES, (group) => {
    const [input, output] = [group.buffer("input", "read", 2 ** 20), group.buffer("output", "write")];
    const [wide, words] = [group.local("wide", "write", 13_000), group.local("words", "write", LANES)];
    const index = group.x.times(LANES).plus(group.lane).wrapped();
    words.write(group.lane, input.read(index));
    wide.write(group.lane, 0);
    group.barrier();
    output.write(index, words.read(group.lane.xor(LANES - 1)));
  });

async function expectReversal(device, groups, first = 0) {
  const input = Uint32Array.from({ length: LANES * groups }, (_, index) => first + index);
  const submission = {
    buffers: { input, output: input.length },
    passes: [0, groups].map((count) => ({ name: "reverse", shader, workgroups: [count] })),
    outputs: { output: input.length },
  };
  let output = new Uint32Array();
  await device.submit(submission, (words) => {
    output = words.slice(0, input.length);
  });
  expect(output).toEqual(input.map((_, index) => first + (index ^ (LANES - 1))));
}

function open(index = 0) {
  const device = openDevice(listOffers()[index]);
  onTestFinished(() => device.close());
  return device;
}

test("queued submissions keep their memory while later ones outgrow it, and closing frees everything", async () => {
  const [device, sharer] = [open(), open()];
  const before = driver.countObjects();
  for (const sizes of [[1, 2, 8], [8, 8, 64, 1], [1]])
    await Promise.all(sizes.map((groups, index) => expectReversal(device, groups, 1000 * index)));
  await device.close();
  // The other device keeps the context alive, so the driver has tidied nothing.
  expect(driver.countObjects()).toBe(before / 2);
  await expectReversal(sharer, 1);
});

test("a long run holds no more than a short one", async () => {
  const device = open();
  await expectReversal(device, 1);
  const held = driver.countObjects();
  for (let turn = 0; turn < 20; turn++) await expectReversal(device, 1, turn);
  expect(driver.countObjects()).toBe(held);
});

test("two cards take turns on one thread", async () => {
  const cards = [open(0), open(1)];
  await Promise.all([1, 2, 4, 8].map((groups, index) => expectReversal(cards[index % 2], groups, index)));
});

// NVIDIA promises no more than this: to use the card again takes a new process.
test("a card that was lost gives up its context when it is closed", async () => {
  const before = driver.countObjects();
  const lost = open();
  driver.loseContexts();
  await expect(expectReversal(lost, 1)).rejects.toThrow("LAUNCH_FAILED");
  await lost.close();
  expect(driver.countObjects()).toBe(before);
});
