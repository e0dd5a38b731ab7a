import { useSearchParams } from 'wouter';

/** One parameter of the URL, and a function that sets it. */
export function useParam(name: string): [string | null, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string) =>
    setParams(Object.entries({ ...Object.fromEntries(params), [name]: value }).filter(([, kept]) => kept));
  return [params.get(name), set];
}
