import type { Gate } from '../admit/gate.js';
import { askForReadableReply } from '../http/codings.js';
import { forward, type Exchange } from '../http/exchange.js';
import { Meter } from './meter.js';
import { isModelRequest } from './model-request.js';

// Agents retry, or shorten the conversation, when a message has a number like 500 or words like "token limit".
const SPENT = "sbx refused this request: the run's budget is spent. Start a new run to continue.";
const USE_HTTP = 'a budget cannot be kept on a WebSocket, so the client must use HTTP';

/** Forwards a request. One to a model is counted, and refused once the budget is spent. */
export async function forwardMetered(gate: Gate, exchange: Exchange): Promise<void> {
  const { budget } = gate;
  const { request, head, flow } = exchange;
  if (!budget || !isModelRequest(head, request.upgrade)) return forward(gate, exchange);
  // 426 is the one status after which clients turn to HTTP at once.
  if (request.upgrade && budget.isLimited) return refuse(gate, exchange, 426, USE_HTTP);
  if (budget.isLimited) await Promise.all(budget.counting);
  const spent = budget.findSpentLimit();
  if (spent) {
    budget.options.onSpent?.(spent);
    // 400 is the one status that no agent retries or takes for a bad key.
    return refuse(gate, exchange, 400, SPENT, 'the budget is spent');
  }

  const meter = new Meter(budget);
  flow.traffic.usage = meter.usage;
  if (!request.upgrade) meter.countRequest();
  const headers = askForReadableReply(head.headers);
  try {
    await forward(gate, { ...exchange, head: { ...head, headers }, meter });
  } finally {
    const counting = meter.finish();
    budget.counting.add(counting);
    await counting.finally(() => budget.counting.delete(counting));
  }
}

/** The body has the error fields of every dialect. */
function refuse(
  gate: Gate,
  { head, response }: Exchange,
  status: number,
  message: string,
  detail = message,
): void {
  gate.record(head.target, { action: 'deny', reason: 'denied', detail });
  const error = { type: 'invalid_request_error', code: 'sbx_budget', status: 'FAILED_PRECONDITION', message };
  const body = JSON.stringify({ type: 'error', error, message });
  response.writeHead(status, {
    'Content-Type': 'application/json',
    'Content-Length': body.length,
    'X-Should-Retry': 'false',
    'X-Amzn-ErrorType': 'ValidationException',
    'X-Sbx-Reason': 'denied',
  });
  response.end(body);
}
