import { useEffect, useState } from "preact/hooks";

interface FileChoice {
  file: File | undefined;
  choose(file: File | undefined): void;
  /** Why the last drop was not taken. */
  fault: string | undefined;
  /** A file is being held over the window. */
  hovering: boolean;
}

/** One file, which may be dropped anywhere in the window. */
export function useFileChoice(onDrop?: (file: File | undefined) => void): FileChoice {
  const [choice, setChoice] = useState<{ file?: File | undefined; fault?: string }>({});
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    function handle(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setHovering(event.type === "dragover");
      if (event.type !== "drop") return;
      const { files } = event.dataTransfer;
      const fault = `${files.length} files were dropped, and none was taken. Drop one at a time.`;
      setChoice(files.length === 1 ? { file: files[0] } : { fault });
      onDrop?.(files[0]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handle, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [onDrop]);
  return { file: choice.file, fault: choice.fault, choose: (file) => setChoice({ file }), hovering };
}
