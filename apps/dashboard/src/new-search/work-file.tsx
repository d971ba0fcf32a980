import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Field } from "../parts/field.tsx";

/** Takes a file dropped anywhere in the window, and returns whether one is being held over it. */
export function useFileDrop(onFile: (file: File) => void): boolean {
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    function handle(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setHovering(event.type === "dragover");
      const [file] = event.dataTransfer.files;
      if (event.type === "drop" && file) onFile(file);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handle, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [onFile]);
  return hovering;
}

interface WorkFileProps {
  file: File | undefined;
  error: string | undefined;
  onFile: (file: File | undefined) => void;
}

export function WorkFileField({ file, error, onFile }: WorkFileProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  // The control shows the name of a dropped file too.
  useEffect(() => {
    const transfer = new DataTransfer();
    if (file) transfer.items.add(file);
    if (input.current) input.current.files = transfer.files;
  }, [file]);

  return (
    <Field label="worktodo.txt" hint="Or drop it anywhere on this page. It is read, and never changed." error={error}>
      {(control) => (
        <input {...control} ref={input} type="file" onChange={(event) => onFile(event.currentTarget.files?.[0])} />
      )}
    </Field>
  );
}
