"""The PyTorch side: a GPT that shares no code with ours, and the timing of its step."""
