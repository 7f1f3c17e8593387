/* Everything but the timeline. */
'use strict';

/** @param {{share: number, colour: string}[]} parts */
function bar(parts) {
    return element('div.bar', ...parts.map(({share, colour}) => {
        const part = element('span');
        part.style.width = `${100 * share}%`;
        part.style.background = colour;
        return part;
    }));
}

/**
 * @param {(Node | string)[]} cells
 * @param {string} [name]
 */
function row(cells, name = 'tr') {
    return element(name, ...cells.map(cell => element(cell instanceof HTMLDivElement ? 'td.wide' : 'td', cell)));
}

/**
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 */
function table(headings, rows) {
    return element('table', element('tr', ...headings.map(heading => element('th', heading))), ...rows);
}

/** @param {Run} run */
function headerFill(run) {
    document.title = `${run.program}: Weft report`;
    byId('program').textContent = run.program + (run.ranks > 1 || run.rank ? `, rank ${run.rank}` : '');
    byId('about').textContent = [
        countText(run.workers, 'worker') + (run.devices ? ` and ${countText(run.devices, 'device')}` : ''),
        `scheduler ${run.policy}`, run.processor,
        new Date(run.date).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'}),
    ].filter(part => part).join(' · ');
    byId('about').title = run.host;

    const capacity = Math.max(run.ns, 1) * (run.workers + run.devices);
    const figures = [['Run time', timeText(run.ns)], ['Tasks', countText(run.tasks)],
        [run.openmp ? 'Time in regions' : 'Time in tasks', percentText(run.inTasks / capacity)],
        ['Critical path', timeText(run.critical)]];
    byId('figures').append(...figures.map(([name, value]) => element('div', element('dt', name), element('dd', value))));

    const parts = [
        {name: run.openmp ? 'in parallel regions and their tasks' : 'in tasks', share: run.inTasks / capacity,
            colour: 'var(--ready)'},
        {name: run.openmp ? 'outside parallel regions' : 'in the program, outside tasks',
            share: run.inProgram / capacity, colour: 'var(--program)'},
        {name: 'in Weft', share: run.inRuntime / capacity, colour: 'var(--runtime)'},
    ];
    const idle = Math.max(0, 1 - parts.reduce((sum, part) => sum + part.share, 0));
    parts.push({name: 'idle', share: idle, colour: 'var(--searching)'});
    byId('split').append(bar(parts), element('div.legend',
        ...parts.map(part => element('span', swatch(part.colour), `${percentText(part.share)} ${part.name}`))));
    byId('notes').append(...run.notes.map(note => element('li', note)));
}

/** @param {Run} run */
function findingsFill(run) {
    byId('findings').append(...run.findings.map(finding => element('li',
        element('div', element('span.share', percentText(finding.share)), element('span.quiet', finding.kind)),
        element('div', element('p.claim', finding.claim), element('p.evidence', finding.evidence),
            element('p', element('b', 'Try: '), finding.advice)))));
    if (run.findings.length === 0) byId('findings').append(element('li.none', run.overview));
}

/**
 * Many workers are summed up in one row.
 * @param {Processor[]} processors
 */
function processorsGroup(processors) {
    const workers = processors.filter(processor => !processor.device);
    if (workers.length <= 4) return processors;
    const sum = {name: countText(workers.length, 'worker'), device: false, tasks: 0, ns: 0};
    for (const worker of workers) {
        sum.tasks += worker.tasks;
        sum.ns += worker.ns;
    }
    return [sum, ...processors.filter(processor => processor.device)];
}

/** @param {Run} run */
function kernelsFill(run) {
    const most = run.kernels.length ? Math.max(run.kernels[0].ns, 1) : 1;
    /** @param {{tasks: number, ns: number}} tally */
    const cells = tally => [countText(tally.tasks), timeText(tally.ns), percentText(tally.ns / (run.inTasks || 1)),
        timeText(tally.ns / Math.max(tally.tasks, 1))];
    const rows = run.kernels.flatMap((kernel, i) => [
        row([element('span', swatch(kernelColour(i)), kernel.name), ...cells(kernel), timeText(kernel.longest),
            bar(kernel.processors.map(processor => ({share: processor.ns / most, colour: kernelColour(i)})))]),
        ...processorsGroup(kernel.processors)
            .map(processor => row([processor.name, ...cells(processor), '', ''], 'tr.part')),
    ]);
    byId('kernels').append(table(['Kernel', 'Tasks', 'Time', 'Share', 'Mean', 'Longest', ''], rows));
    if (run.openmp) byId('kernels').append(element('p.quiet',
        'In a parallel region, what one thread does from one barrier to the next counts as a task.'));
    if (run.moreKernels) byId('kernels').append(element('p.quiet', `and ${countText(run.moreKernels, 'lesser kernel')}`));
}

/** @param {Run} run */
function criticalFill(run) {
    const whole = Math.max(run.critical, 1);
    const parts = run.kernels.map((kernel, i) => ({name: kernel.name, ns: kernel.critical, colour: kernelColour(i)}));
    const rest = run.critical - parts.reduce((sum, part) => sum + part.ns, 0);
    const name = run.moreKernels ? 'the rest' :
        run.openmp ? 'outside parallel regions' : 'the program, submitting included';
    parts.push({name, ns: rest, colour: 'var(--program)'});
    const rows = parts.filter(part => part.ns > 0).sort((a, b) => b.ns - a.ns).map(part => row([
        element('span', swatch(part.colour), part.name), timeText(part.ns), percentText(part.ns / whole),
        bar([{share: part.ns / whole, colour: part.colour}])]));
    byId('critical').append(
        element('p', `The longest chain has ${countText(run.criticalTasks, 'task')} and takes ${timeText(run.critical)}. ` +
            'At these task times, more processors could gain a factor of ' +
            `${Math.max(run.ns / whole, 1).toFixed(1)} at most.`),
        table(['Spent in', 'Time', 'Share', ''], rows));
}

/** @param {Run} run */
function transfersFill(run) {
    const section = byId('transfers');
    if (run.openmp) return section.parentElement && section.parentElement.remove();
    if (run.links.length === 0) return section.append(element('p.quiet', 'No data moved to or from a device.'));
    section.append(table(['Link', 'Bytes', 'Copies', 'Time', 'Rate', 'Evictions'], run.links.map(link => row([
        `${link.from} → ${link.to}`, bytesText(link.bytes), countText(link.count), timeText(link.ns),
        link.ns ? `${bytesText(link.bytes / link.ns * 1e9)}/s` : '', link.evictions ? countText(link.evictions) : '']))));
    if (run.crossings.length === 0) return;
    section.append(table(['Moved repeatedly', 'Size', 'Up', 'Down', 'Time'], run.crossings.map(crossing => row([
        crossing.address + (crossing.kernel ? `, for ${crossing.kernel}` : ''), bytesText(crossing.bytes),
        countText(crossing.uploads), countText(crossing.downloads), timeText(crossing.ns)]))));
}
