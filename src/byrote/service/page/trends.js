// Success and drift, day by day.

import { make } from "./dom.js";
import { anyOf, badge, card, cells, duration, empty, filters, get, heading, link, note, soft, table } from "./ui.js";

const ENDINGS = ["success", "outcome", "failure", "uncertain"];
const SPANS = [["", "30"], "7", "90", "365"];
const DAY = 86_400_000; // milliseconds

const sum = (tallies, field = "runs") => tallies.reduce((total, tally) => total + tally[field], 0);
const ended = (tallies, ...statuses) => sum(tallies.filter(({ status }) => statuses.includes(status)));
const count = (number) => number.toLocaleString();

// Rounding never hides that there was one, or that one was missing.
function share(part, whole) {
  const percent = (100 * part) / whole;
  return part && part < whole ? `${Math.min(99.9, Math.max(0.1, percent)).toFixed(1)}%` : `${percent}%`;
}

export async function trendsPage(_, query) {
  const span = Number(query.get("days") ?? 30);
  const { tallies: all } = await get(`trend?days=${span}`);
  const tallies = all.filter((tally) =>
    ["capability", "tenant"].every((name) => [null, tally[name]].includes(query.get(name))),
  );
  const lists = {
    Capability: anyOf(all.map((t) => t.capability)),
    Tenant: anyOf(all.map((t) => t.tenant)),
    Days: SPANS,
  };
  const title = heading("Trends", filters("trends", query, lists));
  if (!tallies.length) return [title, empty("No run has ended in these days.")];

  const byDay = Map.groupBy(tallies, (tally) => tally.day);
  const days = Array.from({ length: span }, (_, n) =>
    new Date(Date.now() - (span - 1 - n) * DAY).toISOString().slice(0, 10),
  );
  const series = (parts) => days.map((day) => [day, parts(byDay.get(day) ?? [])]);
  const tile = (label, figure, text) => card(soft(label), make("p", { className: "figure" }, figure), note(text));
  const total = sum(tallies);
  return [
    title,
    make(
      "div",
      { className: "tiles" },
      tile("Runs", count(total), `${duration((1000 * sum(tallies, "seconds")) / total)} each, on average`),
      tile("Answered", share(ended(tallies, "success", "outcome"), total), "With outputs, or an outcome"),
      tile("Ended uncertain", count(ended(tallies, "uncertain")), "Writes left for a person to settle"),
      tile("Drifted", share(sum(tallies, "drifted"), total), "Met a control that had changed"),
    ),
    make(
      "div",
      { className: "columns" },
      chart(
        "Runs a day",
        series((of) => ENDINGS.map((status) => [status, ended(of, status)])),
      ),
      chart(
        "Runs that met drift",
        series((of) => [["drifted", sum(of, "drifted")]]),
      ),
    ),
    byCapability(tallies),
  ];
}

function chart(title, series) {
  const highest = Math.max(1, ...series.map(([, parts]) => parts.reduce((total, [, runs]) => total + runs, 0)));
  const bars = series.map(([day, parts]) => {
    const some = parts.filter(([, runs]) => runs);
    const text = `${day}: ${some.map(([tone, runs]) => `${count(runs)} ${tone}`).join(", ") || "none"}`;
    const pieces = some.map(([className, runs]) =>
      make("i", { className, style: `height: ${(100 * runs) / highest}%` }),
    );
    return make("div", { title: text, role: "img" }, pieces);
  });
  const axis = make("div", { className: "axis soft" }, soft(series[0][0]), soft(`${series.at(-1)[0]} (UTC)`));
  const legend = series[0][1].map(([tone]) => badge(tone));
  return card(make("h2", {}, title, legend), soft(count(highest)), make("div", { className: "chart" }, bars), axis);
}

function byCapability(tallies) {
  const groups = [...Map.groupBy(tallies, ({ capability, tenant }) => `${capability} ${tenant}`).values()];
  const rows = groups
    .sort((a, b) => sum(b) - sum(a))
    .map((of) => {
      const [{ capability, tenant }, total] = [of[0], sum(of)];
      const runs = `runs?${new URLSearchParams({ capability, tenant })}`;
      const those = (status) => (ended(of, status) ? link(`${runs}&status=${status}`, count(ended(of, status))) : 0);
      const mean = duration((1000 * sum(of, "seconds")) / total);
      const answered = share(ended(of, "success", "outcome"), total);
      return cells(
        link(runs, capability),
        tenant,
        count(total),
        answered,
        those("failure"),
        those("uncertain"),
        share(sum(of, "drifted"), total),
        mean,
      );
    });
  return table(
    ["Capability", "Tenant", "Runs", "Answered", "Failed", "Uncertain", "Drifted", "Average"],
    make("tbody", {}, rows),
  );
}
