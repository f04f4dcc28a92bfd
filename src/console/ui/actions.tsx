import { ActionIcon, Button, type ButtonProps, Code, CopyButton, Group, Modal, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useAction } from "../api.ts";
import { texts } from "../language.ts";
import { words } from "../words.ts";
import { Failure } from "./states.tsx";

const t = texts({ copy: ["Copy", "复制"] });

/** The look of a button in a row, and of one that leads a page. */
export const SMALL: ButtonProps = { size: "xs", variant: "default" };
export const DANGER: ButtonProps = { size: "xs", variant: "subtle", color: "red", c: "red" };

export function ActionButton({
  run,
  done,
  ...look
}: ButtonProps & { run(): Promise<unknown>; done?: string }): ReactNode {
  const action = useAction(run, { done });
  return <Button {...SMALL} {...look} loading={action.isPending} onClick={() => action.mutate()} />;
}

/** Reads a form's field by name, without the spaces that pasting leaves around it. */
export type Fields = (name: string) => string;

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return (name) => String(data.get(name) ?? "").trim();
}

interface DialogProps {
  label: string;
  title?: string;
  /** The label of the button that sends it. Defaults to `label`. */
  confirm?: string;
  look?: ButtonProps;
  done?: string;
  run(fields: Fields): Promise<unknown>;
  children: ReactNode;
}

/** A button that asks first, with a form or a warning. The dialog stays open, as filled in, if `run` fails. */
export function DialogButton({
  label,
  title = label,
  confirm = label,
  look,
  done,
  run,
  children,
}: DialogProps): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  const action = useAction((fields: Fields) => run(fields).then(close), { done, inline: true });
  return (
    <>
      <Button {...look} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={close} onExitTransitionEnd={action.reset} title={title}>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            action.mutate(fieldsOf(event.currentTarget));
          }}
        >
          <Stack gap="sm" fz="sm">
            {children}
            <Failure error={action.error} />
            <Group justify="flex-end" gap="xs" mt="xs">
              <Button variant="default" onClick={close}>
                {words.cancel}
              </Button>
              <Button type="submit" color={look?.color} loading={action.isPending}>
                {confirm}
              </Button>
            </Group>
          </Stack>
        </form>
      </Modal>
    </>
  );
}

export function Copyable({ children }: { children: string }): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <Code block flex={1} fz="sm">
        {children}
      </Code>
      <CopyButton value={children}>
        {({ copied, copy }) => (
          <ActionIcon variant="default" size="lg" aria-label={t.copy} onClick={copy}>
            {copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
          </ActionIcon>
        )}
      </CopyButton>
    </Group>
  );
}
