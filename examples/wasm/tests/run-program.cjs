// Usage: node run-program.cjs PROGRAMS_DIR NAME FILE.wasm
// Gives a real program some work, with FILE.wasm in place of its own module, and prints the result.
const { readFileSync } = require('node:fs');
const { resolve } = require('node:path');

const [programs, name, wasm] = process.argv.slice(2);
const load = (file) => require(resolve(programs, name, file));

const workloads = {
  async sqlite() {
    const { Database } = await load('dist/sql-wasm.js')({ locateFile: () => resolve(wasm) });
    const tables = new Database().exec(`
      CREATE TABLE item (id INTEGER PRIMARY KEY, kind TEXT, price REAL);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
        INSERT INTO item SELECT i, printf('kind-%02d', i * i % 23), i * 7919 % 1000 / 8.0 FROM n;
      CREATE INDEX by_kind ON item (kind, price);
      SELECT count(*), sum(id) FROM item;
      UPDATE item SET price = price * 1.5 WHERE kind LIKE '%1_';
      DELETE FROM item WHERE id % 7 = 0;
      SELECT kind, count(*), avg(price) FROM item GROUP BY kind HAVING max(price) > 100;
      SELECT a.id, b.id FROM item a JOIN item b USING (kind, price) WHERE a.id < b.id LIMIT 40;
      SELECT id, rank() OVER (PARTITION BY kind ORDER BY price) FROM item WHERE id < 60;
      SELECT json_object('day', date('2024-02-28', '+2 days'), 'hex', hex('seal'));
      PRAGMA integrity_check;`);
    return tables.map((table) => JSON.stringify(table.values)).join('\n');
  },

  async lua() {
    const engine = await new (load('dist/index.js').LuaFactory)(resolve(wasm)).createEngine();
    return engine.doString(`
      local primes = coroutine.wrap(function()
        local composite = {}
        for n = 2, 10000 do
          if not composite[n] then
            coroutine.yield(n)
            for multiple = n * n, 10000, n do composite[multiple] = true end
          end
        end
      end)
      local found = {}
      for prime in primes do found[#found + 1] = prime end
      table.sort(found, function(a, b) return a * 37 % 10007 < b * 37 % 10007 end)
      collectgarbage()
      local _, problem = pcall(function() return found.missing.field end)
      local words = ("one two three"):gsub("(%w)(%w*)", function(a, b) return b .. a:upper() end)
      return ("%d primes: %s\\n%.12f %s\\n%s"):format(
        #found, table.concat(found, " "), math.sin(#found) ^ 2, words, problem)`);
  },

  async resvg() {
    const { initWasm, Resvg } = load('index.js');
    await initWasm(readFileSync(wasm));
    const image = new Resvg(`
      <svg xmlns="http://www.w3.org/2000/svg" width="200" height="150">
        <radialGradient id="sky"><stop stop-color="gold"/><stop offset="1" stop-color="navy"/></radialGradient>
        <filter id="blur"><feGaussianBlur stdDeviation="3"/></filter>
        <clipPath id="disc"><circle cx="100" cy="75" r="70"/></clipPath>
        <rect width="200" height="150" rx="20" fill="url(#sky)"/>
        <ellipse cx="60" cy="50" rx="40" ry="15" fill="white" opacity="0.7" filter="url(#blur)"/>
        <path d="M10 140C40 10 160 10 190 140A30 20 15 0 1 90 100z" transform="rotate(8)" fill="none"
          stroke="crimson" stroke-width="6" stroke-dasharray="12 5" clip-path="url(#disc)"/>
      </svg>`).render();
    return `${image.width}x${image.height} ${Buffer.from(image.asPng()).toString('base64')}`;
  },

  async esbuild() {
    // Only the browser's entry point takes a module of the caller's choice.
    globalThis.self = globalThis;
    const esbuild = load('lib/browser.js');
    await esbuild.initialize({ wasmModule: new WebAssembly.Module(readFileSync(wasm)), worker: false });
    const source = readFileSync(resolve(programs, 'acorn.js'), 'utf8');
    return (await esbuild.transform(source, { minify: true })).code;
  },
};

workloads[name]().then((result) => process.stdout.write(`${result}\n`, () => process.exit()));
