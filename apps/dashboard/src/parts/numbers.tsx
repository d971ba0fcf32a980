/** Long numbers on a page. One that is cut off, or broken over two lines, reads as other numbers. */
import type { VNode } from "preact";

/** Every factor that trial factoring can find, up to 2^128. One from P-1 or an import may be longer. */
const MAX_DIGITS_SHOWN = 39;
const END_DIGITS = 10;

/** More than a phone's line holds in a heading's type. */
const MAX_IN_FULL_SIZE = 18;

const Whole = ({ text }: { text: string }): VNode => (
  <span class={text.length > MAX_IN_FULL_SIZE ? "number long" : "number"}>{text}</span>
);

/**
 * Text that wraps between its numbers, as after the dots of a range, and never within one that fits a line. Digits
 * inside a word are no number: set apart, they would make a screen reader say three words.
 */
export function Unbroken({ text }: { text: string }): VNode {
  const parts = text.split(/(\b[MW]?\d{4,}\b(?:\.\.|,)?)/);
  return <>{parts.map((part, index) => (index % 2 ? <Whole text={part} /> : part))}</>;
}

/** Digits are not grouped: people copy them into other programs. */
export function LongNumber({ digits }: { digits: string }): VNode {
  if (digits.length <= MAX_DIGITS_SHOWN) return <Whole text={digits} />;
  return (
    <details class="digits">
      <summary>
        {digits.slice(0, END_DIGITS)}…{digits.slice(-END_DIGITS)} ({digits.length} digits)
      </summary>
      {digits}
    </details>
  );
}
