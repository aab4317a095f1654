// Which period to show, and which are over by the reader's own clock. Days are ISO text, which sorts.
"use strict";

function today() {
  const now = new Date();
  return new Date(now - 60_000 * now.getTimezoneOffset()).toISOString().slice(0, 10);
}

// Simulated dates mean nothing today.
const isOver = (data, lead) => !data.is_simulated && lead.last_day < today();

// The lead that holds the day the reader chose, else the first that is not over.
const leadFor = (data, day) =>
  data.leads.find((lead) => lead.target_start <= day && day <= lead.last_day) ??
  data.leads.find((lead) => !isOver(data, lead)) ??
  data.leads[0];

function warnOfAge(section, data, shown) {
  const over = data.leads.map((lead) => isOver(data, lead)),
    isAllOver = over.at(-1);
  section.querySelectorAll("[name=lead] + span b").forEach((mark, index) => (mark.hidden = !over[index]));
  for (const [name, applies] of Object.entries({
    "all-over": isAllOver,
    "partly-over": over[0] && !isAllOver,
    "period-over": isOver(data, shown) && !isAllOver,
  })) {
    section.querySelector(`.${name}`)?.toggleAttribute("hidden", !applies);
  }
}
