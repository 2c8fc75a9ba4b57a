/** Two ways to take files. Each is a real file input, so the keyboard and screen readers need nothing more. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./Icon.tsx";

interface Picker {
  onFiles: (files: File[]) => void;
  accept?: string;
  multiple?: boolean;
  webkitdirectory?: boolean;
  disabled?: boolean;
  children: ComponentChildren;
}

function Input({ onFiles, ...attributes }: Omit<Picker, "children">) {
  return (
    <input
      {...attributes}
      type="file"
      class="visually-hidden"
      onChange={({ currentTarget }) => {
        if (currentTarget.files?.length) onFiles([...currentTarget.files]);
        currentTarget.value = ""; // so that the same file can be chosen again
      }}
    />
  );
}

export function FileButton({ children, ...picker }: Picker) {
  return (
    <label class="button">
      <Input {...picker} />
      <Icon name="folder" />
      {children}
    </label>
  );
}

/** The handlers that make any element take dropped files, and whether some are over it. */
export function useDrop(onFiles: (files: File[]) => void) {
  const [over, setOver] = useState(false);
  const handlers = {
    onDragOver(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(true);
    },
    onDragLeave: () => setOver(false),
    onDrop(event: DragEvent) {
      setOver(false);
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      onFiles([...event.dataTransfer.files]);
    },
  };
  return [handlers, over] as const;
}

export function FileDrop({ children, hint, ...picker }: Picker & { hint?: string }) {
  const [handlers, over] = useDrop(picker.onFiles);
  return (
    <label class={`drop ${over ? "over" : ""}`} {...handlers}>
      <Input {...picker} />
      <Icon name="upload" />
      <strong>{children}</strong>
      <small>{hint}</small>
    </label>
  );
}

// A file dropped anywhere else would replace the page, and the model with it.
for (const kind of ["dragover", "drop"] as const) {
  addEventListener(kind, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
