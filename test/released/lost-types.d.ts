// The compiler's side of libraries.test.ts.

type Identical<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
type Primitive = string | number | boolean | bigint | symbol | null | undefined | void;
type Callable = (...parameters: never[]) => unknown;
type KeysOfAny<Union> = Union extends unknown ? keyof Union : never;
type FieldOfAny<Union, Key> = Union extends unknown ? (Key extends keyof Union ? Union[Key] : never) : never;
type RequiredKeys<T> = { [Key in keyof T]-?: object extends Pick<T, Key> ? never : Key }[keyof T];

/** The path of each field, parameter and union member that `Old` has and `New` lacks. */
export type Lost<Old, New, Path extends string, Depth extends 0[] = []> =
  Identical<Old, New> extends true
    ? never
    : Depth['length'] extends 8
      ? never
      : LostOfEach<Old, New, Path, [...Depth, 0]>;

type LostOfEach<Old, New, Path extends string, Depth extends 0[]> = Old extends Primitive
  ? Old extends New
    ? never
    : Path
  : Old extends Promise<infer Value>
    ? Lost<Value, Awaited<New>, Path, Depth>
    : Old extends readonly (infer Item)[]
      ? Lost<Item, Extract<New, readonly unknown[]>[number], `${Path}[]`, Depth>
      : Old extends Callable
        ? LostOfFunction<Old, Extract<New, Callable>, Path, Depth>
        : {
            [Key in keyof Old & string]-?: Key extends KeysOfAny<New>
              ? Lost<Old[Key], FieldOfAny<New, Key>, `${Path}.${Key}`, Depth>
              : `${Path}.${Key}`;
          }[keyof Old & string];

type LostOfFunction<Old extends Callable, New extends Callable, Path extends string, Depth extends 0[]> = [
  New,
] extends [never]
  ? Path
  : | Lost<Parameters<Old>[number], Parameters<New>[number], `${Path}(parameter)`, Depth>
    | Lost<ReturnType<Old>, ReturnType<New>, `${Path}()`, Depth>;

/** The fields that a caller must now give, and did not have to. */
export type NewlyRequired<Old, New> = Exclude<RequiredKeys<New>, RequiredKeys<Old>>;
