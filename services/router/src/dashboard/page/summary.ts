import type { Overview, Stretch } from '../views.ts';
import { byId, type Child, html, show } from './dom.ts';
import { amount, counted, duration, few, servedIn, whole } from './format.ts';
import { fact, type Tone } from './parts.ts';
import { CONDITIONS } from './wording.ts';

/** Names no figure, so that a screen reader hears of it only when something has changed. */
function destinations(current: Stretch): Child {
  const names = current.served.map(([cluster]) => cluster).sort();
  if (names.length === 0) return current.failed > 0 ? 'Every request is failing.' : 'No requests at the moment.';
  const failing = current.failed > 0 ? 'Some requests are failing.' : 'No request is failing.';
  return ['Matches are going to ', html('b', {}, few(names, 'others')), `. ${failing}`];
}

function verdictOn({ clusters, current, problems }: Overview): { tone: Tone; headline: string } {
  const ailing = clusters.filter(({ condition }) => condition !== 'serving');
  const troubled = ailing.length > 0 || problems.length > 0;
  const tone = current.failed > 0 ? 'bad' : troubled ? 'warn' : 'good';
  if (clusters.length === 0) return { tone: tone === 'good' ? 'plain' : tone, headline: 'No clusters yet' };
  if (ailing.length > 0) {
    const phrases = ailing.map(({ name, condition }) => `${name} ${CONDITIONS[condition].is}`);
    return { tone: ailing.length === clusters.length ? 'bad' : tone, headline: few(phrases, 'more need a look') };
  }
  const subject = clusters.length === 1 ? `${clusters[0]?.name} is` : `All ${counted(clusters.length, 'cluster')} are`;
  return { tone, headline: `${subject} healthy${current.failed > 0 ? ', but requests are failing' : ''}` };
}

export function showSummary(overview: Overview): void {
  const { current, clusters, problems } = overview;
  const { tone, headline } = verdictOn(overview);
  document.title = `${headline} · Usher`;
  show(
    byId('verdict'),
    html(
      'div',
      `verdict ${tone}`,
      html('h2', {}, headline),
      html('p', 'muted', destinations(current)),
      problems.map((problem) => html('p', 'bad-text', problem)),
    ),
  );
  const ready = clusters.reduce((sum, { capacity }) => sum + (capacity?.ready ?? 0), 0);
  show(
    byId('figures'),
    fact('Allocations/s', amount(servedIn(current))),
    fact('Failures/s', html('span', current.failed > 0 ? 'bad-text' : '', amount(current.failed))),
    fact('Latency p99', duration(current.p99Ms)),
    fact('Ready servers', whole(ready)),
  );
}
