// Fields, and buttons that ask in a dialog before they act.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf, send } from "../core/api";
import { Icon, type IconName } from "./icon";
import { type Parent, Problem } from "./parts";

/** A ticked box is "1", and an empty one "". */
export type Values = Record<string, string>;

export type Field = {
	name: string;
	label: string;
	type?: "password" | "number" | "datetime-local" | "checkbox" | "lines";
	/** Each is a value, or a value and its label. */
	choices?: (string | [string, string])[];
	hint?: string | null;
	placeholder?: string;
	required?: boolean;
	autocomplete?: string;
	when?: (values: Values) => unknown;
};

type InputProps = { field: Field; value?: string; onChange: (value: string) => void };

export function Input({ field, value = "", onChange }: InputProps) {
	const id = useId();
	const { name, type, choices, required, placeholder, autocomplete = "off" } = field;
	const shared = { id, name, required, "aria-describedby": field.hint ? `${id}-hint` : undefined };
	const onInput = (event: Event) => onChange((event.currentTarget as HTMLInputElement).value);
	const typed = { ...shared, value, onInput, placeholder, autocomplete, spellcheck: false };
	const control = choices ? (
		<select {...shared} value={value} onChange={onInput}>
			{choices.map((choice) => {
				const [option, label] = typeof choice === "string" ? [choice, choice] : choice;
				return (
					<option key={option} value={option}>
						{label}
					</option>
				);
			})}
		</select>
	) : type === "checkbox" ? (
		<input {...shared} type="checkbox" checked={!!value} onChange={() => onChange(value ? "" : "1")} />
	) : type === "lines" ? (
		<textarea {...typed} rows={3} />
	) : (
		<input {...typed} type={type as "text"} autocapitalize="off" />
	);
	return (
		<div class={type === "checkbox" ? "field tick" : "field"}>
			<label for={id}>{field.label}</label>
			{control}
			{field.hint && <small id={`${id}-hint`}>{field.hint}</small>}
		</div>
	);
}

export const Inputs = (props: { fields: Field[]; values: Values; onChange: (values: Values) => void }) => (
	<>
		{props.fields
			.filter((field) => !field.when || field.when(props.values))
			.map((field) => (
				<Input
					key={field.name}
					field={field}
					value={props.values[field.name]}
					onChange={(value) => props.onChange({ ...props.values, [field.name]: value })}
				/>
			))}
	</>
);

/** Runs one piece of work at a time, and keeps what went wrong. */
export function useWork() {
	const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
	const run = async (work: () => Promise<unknown>) => {
		if (state.busy) return;
		setState({ busy: true });
		try {
			await work();
			setState({});
		} catch (error) {
			setState({ problem: messageOf(error) });
		}
	};
	const onSubmit = (work: () => Promise<unknown>) => (event: Event) => {
		event.preventDefault();
		void run(work);
	};
	return { ...state, run, onSubmit };
}

export function Dialog({ title, onClose, children }: Parent & { title: string; onClose: () => void }) {
	const dialog = useRef<HTMLDialogElement>(null);
	const id = useId();
	useLayoutEffect(() => {
		const opener = document.activeElement as HTMLElement | null;
		const element = dialog.current;
		element?.showModal();
		return () => {
			element?.close();
			opener?.focus();
		};
	}, []);
	return (
		<dialog ref={dialog} onClose={onClose} aria-labelledby={id}>
			<h2 id={id}>{title}</h2>
			{children}
		</dialog>
	);
}

type Question = Parent & {
	title: string;
	confirm: string;
	fields?: Field[];
	values?: Values;
	danger?: boolean;
	/** What it gives, if anything, is shown in place of the form. */
	act: (values: Values) => Promise<ComponentChildren> | Promise<void>;
};

function Form({ fields = [], onClose, ...question }: Question & { onClose: () => void }) {
	const firsts = fields.map(({ name, choices: [first = ""] = [] }) => [name, [first].flat()[0]]);
	const [values, setValues] = useState<Values>({ ...Object.fromEntries(firsts), ...question.values });
	const [result, setResult] = useState<ComponentChildren>(null);
	const work = useWork();
	const submit = work.onSubmit(async () => {
		const outcome = await question.act(values);
		if (outcome) setResult(outcome);
		else onClose();
	});
	return (
		<Dialog title={question.title} onClose={onClose}>
			<form onSubmit={submit}>
				{result ?? (
					<>
						{question.children && <p class="muted">{question.children}</p>}
						<Inputs fields={fields} values={values} onChange={setValues} />
					</>
				)}
				<Problem text={work.problem} />
				<div class="actions">
					<button type="button" onClick={onClose}>
						{result ? "Done" : "Go back"}
					</button>
					{!result && (
						<button type="submit" class={question.danger ? "danger" : "primary"} aria-busy={work.busy}>
							{question.confirm}
						</button>
					)}
				</div>
			</form>
		</Dialog>
	);
}

type ButtonProps = { label: string; icon?: IconName; primary?: boolean };

const Button = ({
	label,
	icon,
	primary,
	...rest
}: ButtonProps & { onClick: () => void; "aria-busy"?: boolean }) => (
	<button type="button" class={primary ? "primary" : undefined} {...rest}>
		{icon && <Icon name={icon} />}
		{label}
	</button>
);

/** A button that opens a form. */
export function Ask({ label, icon, primary, ...question }: Question & ButtonProps) {
	const [open, setOpen] = useState(false);
	return (
		<>
			<Button label={label} icon={icon} primary={primary} onClick={() => setOpen(true)} />
			{open && <Form {...question} onClose={() => setOpen(false)} />}
		</>
	);
}

type RemoveProps = Parent & { verb?: string; label?: string; what: string; path: string; next?: string };

/** A button that asks, deletes, and then goes to the page `next`. */
export function Remove({ verb = "Delete", label = verb, what, path, next, children }: RemoveProps) {
	const act = async () => {
		await send("DELETE", path);
		if (next) location.assign(next);
	};
	return (
		<Ask label={label} title={`${verb} ${what}?`} confirm={`${verb} it`} danger act={act}>
			{children}
		</Ask>
	);
}

/** A button that opens something to look at. */
export function Show({ title, children, ...button }: Parent & ButtonProps & { title: string }) {
	const [open, setOpen] = useState(false);
	return (
		<>
			<Button {...button} onClick={() => setOpen(true)} />
			{open && (
				<Dialog title={title} onClose={() => setOpen(false)}>
					{children}
					<div class="actions">
						<Button label="Close" onClick={() => setOpen(false)} />
					</div>
				</Dialog>
			)}
		</>
	);
}

/** A button that acts at once. */
export function Act({ act, ...button }: ButtonProps & { act: () => Promise<unknown> }) {
	const work = useWork();
	const dismiss = () => work.run(async () => {});
	return (
		<>
			<Button {...button} aria-busy={work.busy} onClick={() => work.run(act)} />
			{work.problem && (
				<Dialog title="That did not work" onClose={dismiss}>
					<Problem text={work.problem} />
					<div class="actions">
						<Button label="Close" onClick={dismiss} />
					</div>
				</Dialog>
			)}
		</>
	);
}
