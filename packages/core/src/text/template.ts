export type TemplateValues = Record<string, string | undefined>;

/** Fills `{name}` slots in every string and key of a value. Unknown slots stay, and values stay text. */
export function fillTemplate<T>(template: T, values: TemplateValues): T {
  if (typeof template === 'string') {
    return template.replace(/\{(\w+)\}/g, (slot, name: string) =>
      Object.hasOwn(values, name) ? (values[name] ?? slot) : slot,
    ) as T;
  }
  if (Array.isArray(template)) return template.map((item: unknown) => fillTemplate(item, values)) as T;
  if (template === null || typeof template !== 'object') return template;
  const entries = Object.entries(template).map(([key, value]) => [
    fillTemplate(key, values),
    fillTemplate(value, values),
  ]);
  return Object.fromEntries(entries) as T;
}
