import './files.css';
import { useQuery } from '@tanstack/react-query';
import { download, imageAddress, imageType, type StoredFile } from '../api/files';
import { attempt } from './toast';

/** An image, which is saved when it is pressed. */
export function Picture({ file }: { file: StoredFile }) {
  const { data, error } = useQuery({
    queryKey: ['image', file.path],
    queryFn: () => imageAddress(file),
    staleTime: 'static',
  });
  if (!data) return <small role="status">{error ? error.message : `Loading ${file.name}…`}</small>;
  return (
    <button type="button" className="picture" title={`Save ${file.name}`} onClick={() => attempt(download(file))}>
      <img src={data} alt={file.name} />
    </button>
  );
}

/** Draws the images among some files. */
export function Pictures({ files }: { files: StoredFile[] }) {
  const images = files.filter(({ name }) => imageType(name));
  return (
    images.length > 0 && (
      <div className="pictures">
        {images.map((file) => (
          <Picture key={file.path} file={file} />
        ))}
      </div>
    )
  );
}
