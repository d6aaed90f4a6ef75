// A scripted model on loopback that speaks Anthropic's Messages API. It makes one tool call for each request, then
// says "done".
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

function events(step, number) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = {
    id: `msg_${number}`,
    type: "message",
    role: "assistant",
    model: "mock",
    content: [],
    usage,
  };
  const [block, delta] = step
    ? [
        { type: "tool_use", id: `toolu_${number}`, name: step[0], input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(step[1]) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "done" },
      ];
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: step ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

/** Each step is a tool's name and its input. */
export async function scriptedModel(steps) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (!request.url.split("?")[0].endsWith("/messages")) return response.writeHead(404).end();
    const body = await json(request);
    const number = requests.length;
    // Requests for titles and summaries offer no tools.
    const step = body.tools?.length ? steps[requests.push(body) - 1] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    const stream = events(step, number).map(
      (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
    );
    response.end(stream.join(""));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    env: {
      ...process.env,
      ANTHROPIC_API_KEY: "dummy",
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    /** What the model was told about each step. */
    results: () =>
      requests
        .at(-1)
        .messages.flatMap((turn) => turn.content)
        .filter((block) => block.type === "tool_result")
        .map((block) => JSON.stringify(block.content)),
  };
}
