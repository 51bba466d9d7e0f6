import fc from 'fast-check';

/** Seeded, so that a failure repeats. FUZZ_SEED and FUZZ_RUNS widen the search. */
export const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 1000),
};

export function joined(...pieces: string[]): fc.Arbitrary<string> {
  return fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((chosen) => chosen.join(''));
}

/** A valid message with a few bytes changed, added or removed. */
export function damaged(valid: Buffer): fc.Arbitrary<Buffer> {
  const edit = fc.tuple(fc.nat(valid.length), fc.nat(1), fc.uint8Array({ maxLength: 1 }));
  return fc
    .array(edit, { maxLength: 3 })
    .map((edits) =>
      edits.reduce(
        (bytes, [at, removed, added]) =>
          Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]),
        valid,
      ),
    );
}
