import type { DocumentTypeDecoration } from '@graphql-typed-document-node/core';
import { quoted } from '../text/format';
import { CardRefsDocument, keyedInputs, type CardRefsQuery } from './generated';
import { sessionKey } from './session';
import { Signal } from './signal';
import { endpoint } from './socket';

/** The text of an operation, with the types of its answer and variables. */
export type Operation<Data, Variables> = DocumentTypeDecoration<Data, Variables> & { toString(): string };

/** A refusal, with the API's code for it. A server that cannot be reached is `UNAVAILABLE`. */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** The input at fault, if one is. */
    readonly field?: string,
    /** The cards that stood in the way of a change to several. */
    readonly cards: string[] = [],
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: string) => error instanceof ApiError && error.code === code;

export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  // A message that begins with a card's id keeps it as it is.
  return message.replace(/^[a-z](?=[a-z]*[ :])/, (letter) => letter.toUpperCase());
}

/** Set once the server has refused the session's cookie, or the lack of one. */
export const signedOut = new Signal(false);

interface Answer<Data> {
  data?: Data | null;
  errors?: { message: string; extensions?: { code?: string; field?: string; cards?: string[] } }[];
}

const timeoutMs = 30_000;

async function post<Data>(query: string, variables: unknown): Promise<Data> {
  let answer: Answer<Data>;
  try {
    const response = await fetch(endpoint, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', Accept: 'application/json', ...sessionKey() },
      body: JSON.stringify({ query, variables }),
      signal: AbortSignal.timeout(timeoutMs),
    });
    answer = (await response.json()) as Answer<Data>;
  } catch {
    throw new ApiError('UNAVAILABLE', 'The server cannot be reached. Try again in a moment.');
  }
  const [error] = answer.errors ?? [];
  if (!error && answer.data) return answer.data;
  const code = error?.extensions?.code ?? 'INTERNAL';
  if (code === 'UNAUTHENTICATED') signedOut.set(true);
  const message = error?.message ?? 'The server sent an empty answer.';
  const said = isWrite(query) ? await withTitles(message) : message;
  throw new ApiError(code, said, error?.extensions?.field, error?.extensions?.cards);
}

const isWrite = (query: string) => /^\s*mutation/.test(query);

/** A refusal names cards by their ids, as a terminal needs. Here they go by their titles. */
async function withTitles(message: string): Promise<string> {
  const cardId = /\bt_[0-9a-f]{6,32}\b/g;
  const ids = message.match(cardId);
  const named = ids && (await post<CardRefsQuery>(CardRefsDocument.toString(), { ids }).catch(() => null));
  return message.replace(cardId, (id) => {
    const card = named?.cardsById.find((each) => each.id === id);
    return card ? quoted(card.title) : id;
  });
}

/** The write that was begun last. */
export const lastWrite = new Signal<Promise<unknown> | null>(null);

/** crypto.randomUUID is missing on plain HTTP, which is how a phone on the same network may connect. */
export const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

const unanswered = new Map<string, string>();

/** Until a write has succeeded, sending the same input again reuses its key, and so has one effect. */
async function postOnce<Data>(query: string, { input }: { input: object }): Promise<Data> {
  const write = query + JSON.stringify(input);
  const idempotencyKey = unanswered.get(write) ?? randomKey();
  unanswered.set(write, idempotencyKey);
  const data = await post<Data>(query, { input: { ...input, idempotencyKey } });
  unanswered.delete(write);
  return data;
}

/** Runs a query or mutation, and throws an `ApiError` if any part of it fails. */
export function request<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const query = operation.toString();
  const keyed = keyedInputs.has(/\$input: (\w+)/.exec(query)?.[1] ?? '');
  const answer = keyed ? postOnce<Data>(query, variables as { input: object }) : post<Data>(query, variables);
  if (isWrite(query)) lastWrite.set(answer);
  return answer;
}
