// A scripted model for the AI SDK. It makes one tool call for each step, then stops.
import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

/** Each step is a tool's name and its input. */
export function scriptedModel(steps) {
  let number = 0;
  function next() {
    const step = steps[number];
    const content = step
      ? [
          {
            type: "tool-call",
            toolCallId: `call_${number++}`,
            toolName: step[0],
            input: JSON.stringify(step[1]),
          },
        ]
      : [];
    const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
    return { content, finishReason: { unified: step ? "tool-calls" : "stop" }, usage, warnings: [] };
  }
  return new MockLanguageModelV4({
    doGenerate: async () => next(),
    doStream: async () => {
      const { content, finishReason, usage } = next();
      return {
        stream: simulateReadableStream({ chunks: [...content, { type: "finish", finishReason, usage }] }),
      };
    },
  });
}
