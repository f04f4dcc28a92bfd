const wrapped = new WeakSet();

/** Wraps methods of `owner`, once. Each wrapper gets the original call, the arguments and the receiver. */
export function wrap(owner, arounds) {
  if (wrapped.has(owner)) return;
  wrapped.add(owner);
  for (const [name, around] of Object.entries(arounds)) {
    const original = owner[name];
    owner[name] = function (...args) {
      return around(() => original.apply(this, args), args, this);
    };
  }
}

export const each = (names, around) => Object.fromEntries(names.map((name) => [name, around]));
