import { keepPreviousData, QueryClient, useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { hasCode, request, type Operation } from './request';

const isPassing = (error: unknown) => hasCode(error, 'UNAVAILABLE') || hasCode(error, 'RATE_LIMITED');

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // A server on loopback is reachable even when the browser believes that it is offline.
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && isPassing(error),
      // Whatever is on screen and failed in an outage is read again until it comes.
      refetchInterval: ({ state }) => isPassing(state.error) && 3000,
    },
  },
});

interface Options {
  enabled?: boolean;
  /** Shows the answer to the previous variables until the new one comes. */
  keepPrevious?: boolean;
}

export function useApi<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  { enabled, keepPrevious }: Options = {},
) {
  return useQuery<Data>({
    queryKey: [operation.toString(), variables],
    queryFn: () => request(operation, variables),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

interface Connection<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** Reads a connection page by page. The operation takes `$after`. */
export function usePages<Data, Variables, Node>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  connection: (data: Data) => Connection<Node> | undefined,
) {
  const query = useInfiniteQuery({
    queryKey: [operation.toString(), variables],
    queryFn: ({ pageParam }) => request(operation, { ...variables, after: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (last) => {
      const page = connection(last)?.pageInfo;
      return page?.hasNextPage ? page.endCursor : null;
    },
  });
  return {
    nodes: query.data?.pages.flatMap((page) => connection(page)?.nodes ?? []),
    error: query.error,
    more: query.hasNextPage ? () => void query.fetchNextPage() : undefined,
  };
}

/** Reads again what is on screen: every query, or those of the operations given. */
export async function refresh(...operations: { toString(): string }[]): Promise<void> {
  const texts = operations.map(String);
  const filter = {
    predicate: ({ queryKey }: { queryKey: readonly unknown[] }) =>
      texts.length === 0 || texts.some((text) => text === queryKey[0]),
  };
  // A read that is under way may have begun before the change, so it does not count.
  await queryClient.refetchQueries({ ...filter, fetchStatus: 'fetching' }, { cancelRefetch: false });
  await queryClient.invalidateQueries(filter);
}

/** Runs a mutation, and resolves when the screen shows its effect. */
export async function write<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
): Promise<Data> {
  const data = await request(operation, variables);
  await refresh();
  return data;
}
