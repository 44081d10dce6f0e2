/** A whole number from the environment. */
export function setting(name: string, fallback: number) {
  const text = process.env[name] || `${fallback}`;
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new Error(`${name} is "${text}". Give a whole number from 1 to 9999.`);
  return Number(text);
}
