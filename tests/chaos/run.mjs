// Usage: run.mjs [SEED]
import { chaos } from "./chaos.mjs";

const seed = process.argv[2] ?? "1";
const started = Date.now();
console.log(`Running 1,000 jobs through 240 faults, from seed ${seed}. This takes several minutes.`);
const { kinds, ...totals } = await chaos({ seed, jobs: 1000, faults: 240 });
console.table(kinds);
console.log(`Every check held after ${Math.round((Date.now() - started) / 1000)} s:`, totals);
