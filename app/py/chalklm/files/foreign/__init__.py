"""Other tools' models: @genai-fi/nanogpt's ("the peer"), GPT-2, and folders for `transformers`."""
