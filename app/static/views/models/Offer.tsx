import type { ComponentChildren } from "preact";
import "./models.css";

/** A title and a few words, above the button that takes it up. */
export function Offer({ title, text, children }: { title: string; text: string; children: ComponentChildren }) {
  return (
    <div class="offer">
      <h3>{title}</h3>
      <p class="muted">{text}</p>
      {children}
    </div>
  );
}
