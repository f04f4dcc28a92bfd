import {
  type InfiniteData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { ApiFailure, createClient } from "../api/client.ts";
import type { Given, Item, Output, Route } from "../api/route.ts";
import { checkLogin } from "../api/routes/login.ts";
import type { Page } from "../api/shapes.ts";
import { notify } from "./ui/notices.tsx";

export const api = createClient();
export const LOGIN_KEY = ["login"];

function isLoggedOut(error: unknown): boolean {
  return error instanceof ApiFailure && error.status === 401;
}

export function noticeLogout(error: unknown): void {
  if (isLoggedOut(error)) queries.setQueryData(LOGIN_KEY, false);
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeLogout }),
  mutationCache: new MutationCache({ onMutate: () => notify(undefined), onError: noticeLogout }),
  defaultOptions: {
    // A local bot answers while the browser thinks that it is offline.
    queries: { retry: false, staleTime: 2000, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export async function isLoggedIn(): Promise<boolean> {
  return api.call(checkLogin).then(
    () => true,
    (error: unknown) => (isLoggedOut(error) ? false : Promise.reject(error)),
  );
}

interface Reading {
  /** Read again this often, while the tab is in view. Each read counts against the Free plan's requests. */
  everyMs?: number | false;
  enabled?: boolean;
}

export function useRead<R extends Route>(
  route: R,
  given: Given<R>,
  { everyMs, enabled }: Reading = {},
): UseQueryResult<Output<R>> {
  return useQuery({
    queryKey: [route.path, given],
    queryFn: ({ signal }) => api.call(route, given, { signal }),
    refetchInterval: everyMs,
    enabled,
  });
}

export type List<One> = UseInfiniteQueryResult<One[]>;

function itemsOf<One>({ pages }: InfiniteData<Page<One>>): One[] {
  return pages.flatMap(({ items }) => items);
}

/** A paged list, with the pages that have been read joined into one. */
export function useList<R extends Route>(
  route: R,
  given: Given<R>,
  { everyMs }: Reading = {},
): List<Item<R>> {
  return useInfiniteQuery({
    queryKey: [route.path, given, "pages"],
    // `Item<R>` is `never` unless the route answers with a page.
    queryFn: ({ signal, pageParam }: { signal: AbortSignal; pageParam: string | undefined }) =>
      api.call(route, { ...given, cursor: pageParam }, { signal }) as Promise<Page<Item<R>>>,
    initialPageParam: undefined,
    getNextPageParam: ({ next }) => next,
    select: itemsOf,
    refetchInterval: everyMs,
  });
}

/** A change, after which everything on the screen is read again. A failure is a notice, unless it is shown `inline`. */
export function useAction<Result, Argument = void>(
  work: (argument: Argument) => Promise<Result>,
  { done, inline = false }: { done?: string; inline?: boolean } = {},
): UseMutationResult<Result, Error, Argument> {
  return useMutation({
    mutationFn: work,
    async onSuccess() {
      await queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== LOGIN_KEY[0] });
      if (done) notify(done);
    },
    onError(error) {
      if (!inline) notify(error);
    },
  });
}
