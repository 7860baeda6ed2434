// Reads a statement and its parameters from each line of JSON, and answers with a line that has its rows and its time.
const [folder, path] = process.argv.slice(2);
const kuzu = require(folder);
const readline = require("node:readline");

const connection = new kuzu.Connection(new kuzu.Database(path, 4 * 2 ** 30));
const prepared = new Map();

/** @param {{statement: string, params: object | null}} request */
function run({ statement, params }) {
  if (params && !prepared.has(statement)) {
    prepared.set(statement, connection.prepareSync(statement));
  }
  const start = performance.now();
  const result = params ? connection.executeSync(prepared.get(statement), params) : connection.querySync(statement);
  const rows = result.getAllSync();
  const milliseconds = performance.now() - start;
  result.close();
  return { rows: rows.map(Object.values), milliseconds };
}

readline.createInterface({ input: process.stdin }).on("line", (/** @type {string} */ line) => {
  let answer;
  try {
    answer = run(JSON.parse(line));
  } catch (error) {
    answer = { error: String(error) };
  }
  console.log(JSON.stringify(answer, (_, value) => (typeof value === "bigint" ? Number(value) : value)));
});
