import { SERVICE_NAMES, type Services } from "../services.ts";

type Some<Whole> = {
  [Key in keyof Whole]?: Whole[Key] extends (...args: never[]) => unknown ? Whole[Key] : Some<Whole[Key]>;
};

/** The methods that a test stands in for, such as `{ memory: { search: async () => [] } }`. */
export type GivenServices = Some<Services>;

/** The members of a service that hold methods of their own. */
const NESTED = ["workspace.manage"];

/** Has every method, so that the guards see each call. One that was not given says so. */
function filledIn(path: string, given: object = {}): object {
  function member(key: string | symbol): unknown {
    const value = Reflect.get(given, key);
    if (typeof key !== "string" || key === "then") return value;
    const name = `${path}.${key}`;
    if (NESTED.includes(name)) return filledIn(name, value);
    return value ?? (() => Promise.reject(new Error(`Give mockBot a stand-in for services.${name}.`)));
  }
  return new Proxy(
    {},
    {
      get: (_, key) => member(key),
      getOwnPropertyDescriptor: (_, key) => ({ configurable: true, writable: true, value: member(key) }),
    },
  );
}

export function mockServices(given: GivenServices = {}): Services {
  return Object.assign({}, ...SERVICE_NAMES.map((name) => ({ [name]: filledIn(name, given[name]) })));
}
