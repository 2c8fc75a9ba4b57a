// Written by scripts/protocol.py. Do not edit.
export {};

export interface Message {
  role: "user" | "assistant" | "system";
  content: string;
}

declare module "./index.ts" {
  interface Commands {
    "conversations.save": { arguments: { conversations: Array<Array<Message>> }; result: string };
    "conversations.open": { arguments: { name: string; content: Uint8Array<ArrayBuffer> }; result: Array<Array<Message>> };
  }
}
